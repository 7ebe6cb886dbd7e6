"""Choosing a file's rows, and seeing what would be stored."""

import pytest
from django.urls import reverse

from analysis.kinds.shared.groups import trait_choices
from survey.models import CaseSet, Participant, Study
from tests.support.imports import asking, export_bytes, refusal, run, saved, stored, upload

PHASES = "participant,case,bail,phase\na,1,no,practice\na,2,no,one\na,3,yes,Two\n"


@pytest.mark.parametrize(
    "options", [["--only=phase=one", "--only=phase=two"], ["--skip=phase=practice"]]
)
def test_judgments_are_kept_or_left_out_by_a_value(bring, options):
    bring(PHASES, *options)

    assert set(stored("new")) == {("a", "2"), ("a", "3")}


def test_so_are_cases(owner, owner_client, tmp_path):
    text = "id,age,kind\n1,30,real\n2,none given,check\n3,50,real\n"
    run("import_cases", "own", file := saved(tmp_path, text), "--skip", "kind=check")
    assert CaseSet.objects.get().size == 2
    assert "No row is left" in refusal("import_cases", "none", file, "--only", "kind=rael")

    form = {"file": upload(text), "only": "kind=real"}
    page = owner_client.post(reverse("admin:case-set-upload"), form, follow=True)
    assert "has 2 rows" in page.text


def test_so_are_demographics(bring, tmp_path):
    bring(PHASES)
    file = saved(tmp_path, "participant,age,wave\na,30,1\na,31,2\n")
    run("import_demographics", "new", file, "--only", "wave=2")

    assert Participant.objects.get().demographics["age"] == "31"


def test_a_dry_run_shows_people_by_cases_and_each_questions_values(bring):
    text = "participant,case,x,ok\nann,1,2,yes\nann,2,4,no\nbob,2,4,\n"
    lines = bring(text, *asking(x="scale", ok="yes_no"), "--dry-run").splitlines()

    start = lines.index("Answers to “x” / “ok”, by 2 participants, for 2 cases.")
    assert lines[start + 1 : start + 10] == [
        "Participant  Case 1   Case 2  Judgments",
        "ann          2 / Yes  4 / No  2",
        "bob                   4 / –   1",
        "",
        *("x  Count", "1  0", "2  1", "3  0", "4  2"),
    ]


def test_of_many_values_the_preview_shows_both_ends(bring):
    rows = "".join(f"p{n},1,{n}\n" for n in range(40))
    said = bring(f"participant,case,x\n{rows}", *asking(x="number"), "--dry-run")

    shown = [line.split("  ")[0] for line in said.partition("Count\n")[2].splitlines()[:11]]
    assert shown == [*"01234", "(30 other values)", *map(str, range(35, 40))]
    assert "by 8 of 40 participants" in said


def test_an_unused_cell_may_be_large(bring):
    bring(f'participant,case,bail,picture\na,1,no,"{"x," * 200_000}"\na,2,no,\n')

    assert len(stored("new")) == 2


def test_a_damaged_json_cell_is_named_by_its_row(refused):
    cells = ['"{""bail"": ""no""}"', '"{""bail"": ""yes""}"', '"{""bail"": ""y"']
    text = "participant,case,answers\n" + "".join(f"a,{n},{c}\n" for n, c in enumerate(cells, 1))

    assert "Row 4, column “answers”" in refused(text)


def test_qualtrics_wording_of_background_is_kept(bring):
    text = "ResponseId,Q7,1_bail\nResponse ID,How old are you?,Bail?\nR_a,31,no\n"
    bring(text, "--pattern={case}_{question}", "--rename=Q7=background")

    assert trait_choices(Study.objects.get())["Q7"] == "How old are you?"
    assert b"How old are you?" in export_bytes("new", "codebook")
