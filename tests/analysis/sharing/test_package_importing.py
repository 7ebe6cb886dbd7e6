import io
import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from analysis.jobs.kinds import KINDS
from analysis.jobs.results import Result
from analysis.sharing.package.choosing import find_snapshot
from analysis.sharing.package.comparing import compare_tables
from analysis.sharing.package.importing import import_package
from analysis.sharing.package.rerunning import launch_reruns
from analysis.sharing.package.writing import write_package
from survey.domain.design.case_sets import case_frame, store_case_set
from survey.domain.fieldwork.screening import override_inclusion
from survey.models import CaseSet, Study
from survey.rules.refusal import Refusal
from tests.support import made_up
from tests.support.installation import Installation
from tests.support.jobs import run_all_jobs
from tests.support.raters import add_rater
from tests.support.zips import rewritten, unzipped

pytestmark = pytest.mark.usefixtures("charts_left_blank")


def package_of(study, user, **options):
    file = io.BytesIO()
    write_package(snapshot=find_snapshot(study=study), user=user, file=file, **options)
    return file.getvalue()


def test_the_rebuilt_study_freezes_to_the_same_answers(
    mixed, owner, make_researcher, client_of, run_job
):
    for person in mixed.participants.filter(status__in=["started", "finished"], origin="live"):
        override_inclusion(participant=person, included=True, reason="Seen.", user=owner)
    mixed.participants.filter(key="007").update(demographics={"Country": "Peru"})
    run_job(mixed, "summary", leave_out_simulated=False)
    reader = make_researcher("reader")
    whole = package_of(mixed, owner, with_personal_data=True)
    rebuilt = import_package(file=io.BytesIO(whole), user=reader, slug="copy")
    copy = rebuilt.study

    assert rebuilt.same_answers
    assert copy.snapshots.get().digest == mixed.snapshots.get().digest
    assert copy.snapshots.get().simulated_count == 2
    assert copy.participants.filter(included_by_hand=True).count() == 3
    assert (copy.state, copy.case_set.owner) == ("closed", reader)
    assert case_frame(copy.case_set).equals(case_frame(mixed.case_set))
    assert not copy.ledger.exists()
    for page in ("study", "participants", "monitor", "pay", "report"):
        address = reverse(f"admin:{page}", args=["copy"])
        assert client_of(reader).get(address, follow=True).status_code == 200


def test_never_replaces_a_study_or_supplies_the_built_in_cases(make_study, owner):
    cases = made_up.defendants(20)
    built_in = store_case_set(name="compas", owner=None, columns=made_up.COLUMNS, cases=cases)
    study = make_study(case_set=built_in)
    add_rater(study, "first", range(1, 7))
    content = package_of(study, owner)
    with pytest.raises(Refusal, match="already a study named “trial”"):
        import_package(file=io.BytesIO(content), user=owner)
    assert import_package(file=io.BytesIO(content), user=owner, slug="a").study.case_set == built_in

    Study.objects.all().delete()
    built_in.delete()
    own = import_package(file=io.BytesIO(content), user=owner).study.case_set
    assert (own.owner, own.name[:7]) == (owner, "compas-")


SNAPSHOT, CASES = "frozen/snapshot.json", "frozen/cases-1.json"
FAULTS = [
    (SNAPSHOT, ["judgments", "case", 0], "999", "“999” is not among the cases"),
    (SNAPSHOT, ["judgments", "case", 0], "2", "given twice"),
    (SNAPSHOT, ["judgments", "bail", 0], "maybe", "“maybe” is not an answer to “bail”"),
    (SNAPSHOT, ["judgments", "participant", 0], "nobody", "unknown participant"),
    (SNAPSHOT, ["judgments", "seconds"], [], "differ in length"),
    (SNAPSHOT, ["participants", "origin", 0], "preview", "participants › origin › 0"),
    (CASES, ["cases", 0, 1, "age"], "old", "“1” does not fit the columns"),
    (CASES, ["cases", 0, 0], "2", "used twice"),
]


def test_faulty_content_is_refused_and_leaves_nothing(study, owner, make_researcher):
    add_rater(study, "first", range(1, 7))
    content, reader = package_of(study, owner), make_researcher("reader")
    for name, (*path, last), value, cause in FAULTS:
        part = whole = json.loads(unzipped(content)[name])
        for step in path:
            part = part[step]
        part[last] = value
        faulty = rewritten(content, {name: json.dumps(whole).encode()})
        with pytest.raises(Refusal, match=cause):
            import_package(file=io.BytesIO(faulty), user=reader, slug="copy")
    with pytest.raises(Refusal, match="cannot be a short name"):
        import_package(file=io.BytesIO(content), user=reader, slug="no good")
    assert (Study.objects.count(), CaseSet.objects.count()) == (1, 1)


def test_the_page_imports_and_queues_the_analyses(study, owner, owner_client, run_job):
    add_rater(study, "first", range(1, 7))
    original = run_job(study, "summary", seed=5)
    content = package_of(study, owner)

    def send(content, **fields):
        fields["file"] = SimpleUploadedFile("package.zip", content)
        return owner_client.post(reverse("admin:package-import"), fields)

    assert "is not a replication package" in send(content[:-50]).text
    assert send(content, slug="copy", rerun="on").url == reverse("admin:jobs", args=["copy"])
    job = Study.objects.get(slug="copy").jobs.get()
    assert (job.state, job.parameters) == ("queued", original.parameters)


def test_a_rerun_has_its_own_sources_and_uploads(study, owner, run_job, monkeypatch, settings):
    monkeypatch.setitem(KINDS, "tally", "tests.support.tally_kind.TALLY")
    add_rater(study, "first", range(1, 7))
    first = run_job(study, "tally", numbers=SimpleUploadedFile("a", b"1 2"))
    run_job(study, "tally", numbers=SimpleUploadedFile("b", b"40"), source=first.public_id)
    file = io.BytesIO(package_of(study, owner))

    settings.MEDIA_ROOT /= "another installation"
    rebuilt = import_package(file=file, user=owner, slug="copy")
    source, dependent = launch_reruns(rebuilt=rebuilt, user=owner)
    run_all_jobs()
    dependent.job.refresh_from_db()
    assert dependent.job.sources.get() == source.job
    assert Result(dependent.job).tables == {"tally": [{"total": 43}]}
    assert dependent.compare().matches


def test_comparing_tells_rounding_from_a_difference():
    def verdict(*rows):
        return str(compare_tables({"losses": [{"loss": 0.25, "fits": 3}]}, {"losses": list(rows)}))

    assert verdict({"loss": 0.25, "fits": 3, "new": 1}) == "all 2 values are identical"
    assert "1 of them to within rounding" in verdict({"loss": 0.25 + 1e-12, "fits": 3})
    assert "loss: 0.25 in the package, 0.2501 now" in verdict({"loss": 0.2501, "fits": 3})
    assert "fits: 3 in the package, None now" in verdict({"loss": 0.25})
    assert "number of rows: 1 in the package, 0 now" in verdict()


def test_comparing_follows_each_person_wherever_their_row_stands():
    def table(*pairs):
        return {"accuracy": [{"participant": who, "share": share} for who, share in pairs]}

    recorded = table(("p2", 0.2), ("p1", 0.1))
    assert compare_tables(recorded, table(("p1", 0.1), ("p2", 0.2))).matches
    assert not compare_tables(recorded, table(("p1", 0.2), ("p2", 0.1))).matches


@pytest.mark.parametrize(
    ("neighbour", "change", "matches"),
    [(0.9, 3e-8, True), (0.9, 3e-6, False), (0.002, 3e-8, False), (52_000.0, 3e-6, False)],
)
def test_a_value_near_zero_may_round_as_its_column_does(neighbour, change, matches):
    recorded, rerun = ({"map": [{"x": neighbour}, {"x": x}]} for x in (0.001, 0.001 + change))
    assert compare_tables(recorded, rerun).matches == matches


@pytest.mark.slow
def test_the_command_fails_on_a_number_that_differs(study, owner, run_job, home):
    add_rater(study, "first", range(1, 7))
    run_job(study, "summary")
    content, name = package_of(study, owner), "jobs/01-summary/files/result.json"
    result = json.loads(unzipped(content)[name])
    result["tables"]["accuracy"][0]["overall"] = 0.999
    flattered = rewritten(content, {name: json.dumps(result).encode()})
    (home / "package.zip").write_bytes(flattered)

    finished = Installation(home).run("import_package", "package.zip", "--rerun", check=False)
    assert finished.returncode == 1
    assert "accuracy, row 1, overall: 0.999 in the package" in finished.stdout
    assert "Analyses not reproduced: 1 of 1" in finished.stderr
