"""Importing pairs and triplets, by the command and in the admin."""

import csv
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from django.urls import reverse

from analysis.jobs.results import Result
from survey.domain.fieldwork.erasure import erase_participant
from survey.domain.imports import storing
from survey.models import CaseSet, Origin, Study
from survey.models.answer import Comparison
from tests.support.api import api_client
from tests.support.browser import accessibility_violations, overflows, sign_in
from tests.support.imports import BAIL, export_bytes, held_files, refusal, run, saved, upload
from tests.support.jobs import waited_for
from tests.support.simulated_comparisons import answered_odd_ones
from tests.support.zips import unzipped

HEADER = "participant,anchor,left,right,chosen,alike\n"
BOTH = HEADER + "ann,a,b,c,c,\nann,a,c,b,Left,\nann,,a,b,,YES\nbob,b,a,c,right,\nbob,,c,a,,0\n"
ANSWERS = [
    ("ann", "a", "b", "c", {"chosen": "right"}, 1),
    ("ann", "a", "c", "b", {"chosen": "left"}, 2),
    ("ann", None, "a", "b", {"alike": "yes"}, 1),
    ("bob", "b", "a", "c", {"chosen": "right"}, 1),
    ("bob", None, "c", "a", {"alike": "no"}, 1),
]


@pytest.fixture
def bring(owner, tmp_path):
    def bring(text, *options, slug="alike", how=run):
        return how("import_comparisons", slug, saved(tmp_path, text), *options)

    return bring


def answers(slug="alike"):
    rows = Comparison.objects.filter(participant__study__slug=slug).order_by(
        "participant__key", "pk"
    )
    cases = ("anchor__key", "left__key", "right__key")
    return list(rows.values_list("participant__key", *cases, "answers", "showing"))


def design(slug="alike"):
    return Study.objects.get(slug=slug).protocol.instrument.comparisons


def pairs(*given):
    rows = (f"p{place},a,b,{answer}\n" for place, answer in enumerate(given))
    return "participant,left,right,alike\n" + "".join(rows)


def test_a_file_makes_a_closed_study_whose_pages_open(bring, owner_client):
    assert "5 comparisons of 3 cases, with 2 new participants" in bring(BOTH)
    study = Study.objects.get()
    assert answers() == ANSWERS
    assert (study.state, study.protocol.instrument.only_compares) == ("closed", True)
    assert (design().triplets, design().pairs, design().pair_scale) == (2, 1, ())
    assert (study.protocol.case_keys, list(study.case_set.columns)) == (["a", "b", "c"], [])
    pages = ("study", "design", "participants", "monitor", "data")
    addresses = [reverse(f"admin:{page}", args=["alike"]) for page in (*pages, "import-done")]
    addresses += [
        reverse("admin:design-block", args=["alike", "comparisons"]),
        reverse("admin:case-set", args=[study.case_set.public_id]),
        reverse("admin:participant", args=["alike", study.participants.first().public_id]),
    ]
    assert {owner_client.get(address).status_code for address in addresses} == {200}


def test_a_file_as_people_save_it_gives_the_same(bring):
    rows = [line.replace(",", ";") + ";x" for line in BOTH.splitlines()[1:]]
    text = "\n".join(["Who;ANCHOR;Left;Right;Chosen;Alike;note", *rows, "bob;a;b;c;NA;;x"])
    said = bring(text.replace("ann;;", "ann;NA;"), "--rename", "who=participant")
    assert answers() == ANSWERS
    assert "Columns left out: “note”" in said
    assert "Rows without any answer: 1" in said


def test_ids_that_pandas_wrote_beside_gaps_are_the_same_cases(bring):
    bring(HEADER + "ann,1.0,2,3,3.0,\nann,,2,3,,1.0\n")
    assert [row[1:5] for row in answers()] == [
        ("1", "2", "3", {"chosen": "right"}),
        (None, "2", "3", {"alike": "yes"}),
    ]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("bob,a,b,c,a,", "“chosen”: “a” is neither"),
        ("bob,a,b,b,b,", "“right”: “b” is compared with itself"),
        ("bob,a,a,b,b,", "“anchor”: “a” is compared with itself"),
        ("bob,a,,c,c,", "“left”: the cell is empty"),
        ("bob,,b,c,c,", "“chosen”: “c” answers a triplet"),
        ("bob,a,b,c,,yes", "“alike”: “yes” answers a pair"),
        ("bob,,b,c,,maybe", "“alike”: “maybe” is not an answer"),
        (",a,b,c,c,", "“participant”: the cell is empty"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_stored(bring, row, cause):
    assert f"Row 7, column {cause}" in bring(f"{BOTH}{row}\n", how=refusal)
    assert (Study.objects.count(), CaseSet.objects.count()) == (0, 0)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("anchor,left,right,chosen\na,b,c,c", "no column “participant”"),
        ("participant,anchor,left,right\nann,a,b,c", "no column “chosen”"),
        (pairs("", "NA"), "no comparison to import"),
        (pairs(1, 2), "2 could mean alike, or not"),
        (pairs(1, 5, 99), "99 means no answer: add --code alike:99="),
        (pairs(1, 500), "up to 101 points"),
        ("participant,left,right,alike,position\nann,a,b,1,3\nann,a,c,1,3", "Row 3, column “pos"),
        ("participant,left,right,alike\nann,a,b,1\nANN,a,c,1", "only in letter case"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(bring, text, cause):
    assert cause in bring(text, how=refusal)


def test_a_scale_from_nought_keeps_its_meaning_in_later_files_and_exports(bring):
    bring(pairs(0, 3, 4))
    assert design().pair_scale == ("0", "1", "2", "3", "4")
    assert "nothing new" in bring(export_bytes("alike", "comparisons").decode())
    bring(pairs(0, 3, 4, 1))
    assert [design().likeness[row[4]["alike"]] for row in answers()] == [0, 0.75, 1, 0.25]


def test_an_export_reads_back_whole(bring):
    text = (
        "participant,origin,condition,anchor,left,right,chosen,alike,selection,showing,position,"
        "seconds,submitted_at\n"
        "ann,live,plain,a,b,c,c,,adaptive,1,4,2.5,2024-05-22T14:30:00Z\n"
        "ann,live,plain,a,c,b,b,,random,1,5,3,\n"
        "sim,simulated,other,,a,b,,3,shared,2,1,,\n"
    )
    bring(text)
    exported = export_bytes("alike", "comparisons").decode("utf-8-sig")
    bring(exported, slug="copy")
    assert export_bytes("copy", "comparisons").decode("utf-8-sig") == exported
    kept = ("origin", "condition", "chosen", "alike", "selection", "showing", "position")
    rows = list(csv.DictReader(exported.splitlines()))
    assert [",".join(row[name] for name in kept) for row in rows] == [
        "imported,plain,c,,adaptive,1,4",
        "imported,plain,b,,random,1,5",
        "simulated,other,,3,shared,2,1",
    ]
    assert (rows[0]["seconds"], rows[0]["submitted_at"][:10]) == ("2.5", "2024-05-22")


def test_a_later_file_adds_only_what_is_new_and_is_undone(bring, monkeypatch):
    monkeypatch.setattr(storing, "STORED_AT_ONCE", 1)
    bring(BOTH)
    assert "nothing new" in bring(HEADER + "\n".join(reversed(BOTH.splitlines()[1:])))
    assert "differs from the answer" in bring(HEADER + "ann,,b,a,,no", how=refusal)
    assert "is not in the case set" in bring(HEADER + "ann,,b,z,,no", how=refusal)
    assert "2 comparisons" in bring(BOTH + "ann,,b,a,,no\ncy,,a,b,,no\n")
    assert ("ann", None, "b", "a", {"alike": "no"}, 2) in answers()
    people = Study.objects.get().participants.values_list("key", "cases_judged")
    assert dict(people.all()) == {"ann": 4, "bob": 2, "cy": 1}
    run("undo_import", "alike")
    assert (answers(), dict(people.all())) == (ANSWERS, {"ann": 3, "bob": 2})
    run("undo_import", "alike")
    assert answers() == []
    bring(pairs(1, 5))
    assert (design().triplets, CaseSet.objects.get().size) == (0, 2)


def test_nothing_is_added_for_the_erased_or_for_those_who_answered_here(bring, owner):
    bring(BOTH)
    people = Study.objects.get().participants
    erase_participant(participant=people.get(key="ann"), user=owner)
    people.update(origin=Origin.LIVE)
    assert "withdrew or were erased: 3" in bring(BOTH)
    assert "took the study here" in bring(BOTH + "bob,,b,c,,no\n", how=refusal)
    assert answers() == ANSWERS[3:]


def test_a_closed_study_of_ratings_gains_comparisons_until_they_are_undone(bring, study, tmp_path):
    a, b, c = study.protocol.case_keys[:3]
    ratings = saved(tmp_path, f"participant,case,bail\nann,{a},yes\n", "ratings.csv")
    run("import_judgments", "rated", ratings, "--cases", "made-up", *BAIL)
    text = HEADER + f"ann,{a},{b},{c},left,\nbob,{a},{b},{c},right,\n"
    assert "Design tab" in bring(text, slug=study.slug, how=refusal)
    bring(text, slug="rated")
    ann = Study.objects.get(slug="rated").participants.filter(key="ann")
    assert (design("rated").triplets, len(answers("rated")), ann.get().cases_judged) == (1, 2, 2)
    run("undo_import", "rated")
    assert (design("rated"), answers("rated")) == (None, [])
    assert (ann.get().cases_judged, ann.get().judgments.count()) == (1, 1)


def test_counted_votes_become_answers(bring):
    text = "anchor,first,second,votes_first,votes_second,split\na,b,c,2,1,train\nb,a,c,0,1,test\n"
    assert "one participant, “all-voters”" in bring(text)
    assert "nothing new" in bring(text)
    assert [(row[1], row[4]["chosen"], row[5]) for row in answers()] == [
        *(("a", "left", 1), ("a", "left", 2), ("a", "right", 3), ("b", "right", 1))
    ]


@pytest.mark.slow
def test_every_vote_on_the_materials_is_stored(public_data, owner):
    path, votes = public_data / "materials" / "triplets.csv", Counter()
    for row in csv.DictReader(path.read_text().splitlines()):
        votes[row["anchor"], row["first"], row["second"]] += int(row["votes_first"])
        votes[row["anchor"], row["second"], row["first"]] += int(row["votes_second"])
    assert "104,692 comparisons of 100 cases" in run("import_comparisons", "alike", path)
    assert votes == Counter(
        (anchor, left, right) if given["chosen"] == "left" else (anchor, right, left)
        for _, anchor, left, right, given, _ in answers()
    )


@pytest.mark.parametrize("is_large", [False, True])
def test_the_admin_stores_only_what_was_reviewed(owner_client, monkeypatch, is_large):
    if is_large:
        monkeypatch.setattr("survey.domain.imports.sizes.MOST_BYTES", 0)

    def send(address, **posted):
        return waited_for(owner_client, owner_client.post(address, posted))

    new = reverse("admin:import-comparisons-new")
    about = {"title": "Alike", "cases": "*", "renames": "who=participant"}
    text = BOTH.replace("participant", "who")
    page = send(new, file=upload(text + "bob,a,b,c,a,"), **about)
    assert "Row 7" in page.text
    assert 'value="who=participant"' in page.text
    page = send(new, file=upload(text), **about)
    assert "This adds 5 comparisons" in page.text
    assert not Study.objects.exists()
    assert "Imported 5 comparisons" in send(page.request["PATH_INFO"], confirm="").text
    assert (answers(), held_files()) == (ANSWERS, [])
    page = send(reverse("admin:import-comparisons", args=["alike"]), file=upload(BOTH))
    assert "nothing to import" in page.text


def test_a_researcher_imports_on_a_phone(live_server, page, owner, tmp_path):
    def click(role, name):
        assert (accessibility_violations(page), overflows(page)) == ([], False)
        page.get_by_role(role, name=name, exact=True).click()
        page.wait_for_load_state()

    page.set_viewport_size({"width": 320, "height": 740})
    sign_in(page, live_server.url, "admin")
    click("link", "Import comparisons")
    page.get_by_label("Title").fill("Alike")
    page.get_by_label("Case set").select_option("*")
    page.get_by_label("File").set_input_files(saved(tmp_path, BOTH))
    click("button", "Upload")
    click("button", "Import")
    click("link", "See participants")
    assert answers() == ANSWERS


def test_the_packages_readme_names_the_comparisons(bring, tmp_path):
    bring(BOTH)
    run("export_package", "alike", package := tmp_path / "package.zip")

    readme = unzipped(package.read_bytes())["README.md"].decode()
    assert "It holds 5 comparisons by 2 participants" in readme
    assert "`data/comparisons.csv`" in readme


def test_a_choice_may_name_its_place_or_have_a_code(bring):
    text = (
        "participant,anchor,first,second,chosen\nann,a,b,c,Second\nann,b,a,c,first\nann,c,a,b,F\n"
    )
    bring(text, "--code", "chosen:F=left")

    assert [row[4]["chosen"] for row in answers()] == ["right", "left", "left"]


def test_winners_do_not_all_stand_on_one_side(bring):
    bring("participant,anchor,winner,loser\n" + "".join(f"ann,x,w{n},l{n}\n" for n in range(60)))

    assert all(row[2 + (row[4]["chosen"] == "right")][0] == "w" for row in answers())
    assert 20 < sum(row[4]["chosen"] == "left" for row in answers()) < 40


def test_odd_ones_out_read_back_from_their_export(bring, owner_client):
    bring(BOTH)
    bring("participant,first,second,third,odd one out\nann,a,b,c,b\ncy,c,a,b,first\n")
    exported = export_bytes("alike", "comparisons").decode("utf-8-sig")
    bring(exported, slug="copy")

    assert ("ann", "a", "b", "c", {"odd": "second"}, 1) in answers()
    assert (answers("copy"), design("copy").odd_ones) == (answers(), 1)
    assert "nothing new" in bring("participant,x1,x2,x3,odd\nann,c,a,b,b\n")
    assert "differs from" in bring("participant,x1,x2,x3,odd\nann,c,a,b,a\n", how=refusal)
    listed = api_client(Study.objects.first().memberships.get().user)
    rows = listed.get("/api/v1/studies/alike/comparisons/").json()["results"]
    assert {row["odd"] for row in rows} == {"b", "c", None}


def test_a_doubt_is_settled_in_the_admin(owner_client):
    form = {"title": "Alike", "cases": "*", "file": upload(pairs(1, 2, "x")), "skip": "alike=x"}
    page = owner_client.post(reverse("admin:import-comparisons-new"), form, follow=True)
    ((_, field),) = page.context["form"].doubts
    url = page.request["PATH_INFO"]
    assert "This adds 2 comparisons" in owner_client.post(url, {field.name: 1}, follow=True).text
    owner_client.post(url, {"confirm": ""})

    assert [row[4]["alike"] for row in answers()] == ["yes", "no"]


@pytest.mark.slow
@pytest.mark.postgresql_too
@pytest.mark.usefixtures("charts_left_blank")
def test_odd_ones_out_are_analysed_and_packaged(bring, owner, owner_client, tmp_path, run_job):
    random = np.random.default_rng(0)
    cases = pd.DataFrame(random.normal(size=(30, 3)).round(2), columns=["used", "idle", "spare"])
    run("import_cases", "own", saved(tmp_path, cases.to_csv(index_label="id"), "cases.csv"))
    trios = answered_odd_ones(random, 3 * cases[["used"]].to_numpy(), 600)
    rows = pd.DataFrame(np.sort(trios), columns=["first", "second", "third"])
    bring(rows.assign(odd=trios[:, 0], participant=rows.index // 60).to_csv(), "--cases", "own")

    job = run_job(Study.objects.get(), "comparisons", bootstraps=20)
    result = Result(job)
    assert [row["column"] for row in result.tables["importance"] if row["clear"]] == ["used"]
    assert result.facts["guessing"] == pytest.approx(1 / 3)
    assert "600 odd-one-out questions" in owner_client.get(job.get_absolute_url()).text
    run("export_package", "alike", package := tmp_path / "package.zip", "--personal-data")
    run("import_package", package, "--slug", "copy")
    assert len({study.snapshots.get().digest for study in Study.objects.all()}) == 1
