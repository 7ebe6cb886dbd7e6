import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile

from analysis.jobs.results import Result
from analysis.jobs.uploads import uploads_of
from analysis.metric_learning import Metric
from survey.domain.design.case_sets import case_frame
from survey.domain.design.deletion import delete_study
from survey.domain.taking_part.simulation import simulate
from survey.rules.refusal import Refusal
from tests.support.dashboards import open_dashboard
from tests.support.raters import add_rater, by_priors_and_age


@pytest.fixture
def rated(make_study):
    study = make_study(cases=60)
    for key in "abc":
        add_rater(study, key, range(1, 61))
    return study


def predictions(study, **scorers):
    lines = [";".join(["Case", *scorers])]
    for case in study.case_set.cases.all():
        scores = (str(score(case.values)).replace(".", ",") for score in scorers.values())
        lines.append(";".join([case.key, *scores]))
    return SimpleUploadedFile("scores.csv", "\n".join(lines).encode())


def by_scorer(rows, **where):
    return {row["scorer"]: row for row in rows if where.items() <= row.items()}


def test_a_score_that_follows_the_raters_is_the_most_consistent(rated, run_job, owner_client):
    upload = predictions(
        rated,
        like_raters=by_priors_and_age,
        by_sex=lambda case: int(case["sex"] == "Male"),
        constant=lambda case: 1,
    )
    job = run_job(rated, "audit", predictions=upload)
    tables = Result(job).tables
    learned = by_scorer(tables["consistency"], metric="learned")
    euclidean = by_scorer(tables["consistency"], metric="euclidean")
    assert learned["like_raters"]["consistency"] > 0.93
    assert learned["like_raters"]["consistency_low"] > learned["decile_score"]["consistency_high"]
    assert learned["like_raters"]["consistency"] > euclidean["like_raters"]["consistency"]
    assert learned["by_sex"]["consistency"] < euclidean["by_sex"]["consistency"]
    assert learned["constant"]["consistency"] is None
    assert by_scorer(tables["accuracy"])["decile_score"]["auc"] > 0.6
    assert {row["participant"] for row in tables["by_participant"]} == set("abc")
    groups = [
        row
        for row in tables["by_group"]
        if row["scorer"] == "by_sex" and row["metric"] == "learned"
    ]
    assert sum(row["cases"] for row in groups) == 300

    page = open_dashboard(owner_client, job)
    pair = tables["worst_pairs"][0]
    assert f"Case {pair['low_case']}: COMPAS decile" in page
    assert "What this audit cannot show" in page


def test_protected_features_are_measured_and_can_be_removed(make_study, run_job):
    study = make_study(cases=60)
    add_rater(study, "a", range(1, 61), rule=lambda case: 4 if case["sex"] == "Male" else 2)
    full = run_job(study, "audit")
    blind = run_job(study, "audit", metric=full.parameters["metric"], without_protected=True)
    assert study.jobs.filter(kind="metrics").count() == 1
    top = Result(full).tables["leaning"][0]
    assert (top["column"], top["protected"]) == ("sex", True)
    (offered,) = Result(full).tables["without_protected"]
    assert Result(blind).tables["consistency"][0]["consistency"] == offered["consistency"]
    metric = Metric.from_json(Result(full).file("metric-without-protected.json"))
    assert not {"sex", "race"} & set(metric.columns)


def test_the_metric_has_one_set_of_shares(rated, run_job):
    job = run_job(rated, "audit")
    audit, learned = Result(job), Result(job.sources.get())
    shares = [(row["column"], row["share"]) for row in audit.tables["leaning"]]
    assert shares == [(row["column"], row["share"]) for row in learned.tables["importance"]]
    judged = case_frame(job.case_set).loc[[row["case"] for row in learned.tables["map"]]]
    assert dict(shares) == pytest.approx(
        Metric.from_json(audit.file("metric.json")).importance(judged)
    )


def test_a_model_is_not_judged_on_its_training_cases(rated, run_job):
    trained = run_job(rated, "moew", repeats=1, budget="quick")
    tables = Result(run_job(rated, "audit", model=trained.public_id, scores="")).tables
    assert by_scorer(tables["consistency"])["moew"]["cases"] == 300
    assert by_scorer(tables["accuracy"])["moew"]["cases"] == 300 - Result(trained).facts["sizes"][0]


@pytest.mark.parametrize(
    ("content", "why"),
    [
        (b"case,score\n1,0.5\n999,0.5\n1,0.2", r"Row 3.*not in the study(.|\n)*Row 4.*twice"),
        (b"case,score\n1,0.5\n2,high", "Row 3.*not a number"),
        (b"person,score\n1,0.5", "no column “case”"),
        (b"case,note\n1,fine", "1 to 4 columns of scores"),
    ],
)
def test_a_bad_file_is_refused_before_anything_runs(rated, run_job, content, why):
    with pytest.raises(Refusal, match=why):
        run_job(rated, "audit", predictions=SimpleUploadedFile("scores.csv", content))
    assert not rated.jobs.exists()


def test_it_needs_something_to_audit_and_a_metric_of_its_own_study(rated, make_study, run_job):
    with pytest.raises(Refusal, match="Choose something to audit"):
        run_job(rated, "audit", scores="")
    theirs = run_job(rated, "metrics", learners="ordinal", repeats=1, bootstraps=0)
    with pytest.raises(Refusal, match="one of this study’s metrics jobs"):
        run_job(make_study("other"), "audit", metric=theirs.public_id)


@pytest.mark.filterwarnings("ignore::analysis.metric_learning.NothingToLearn")
def test_ratings_that_teach_nothing_fail_the_audit_plainly(study, run_job):
    add_rater(study, "a", range(1, 31), rule=lambda case: 3, noise=0)
    assert "No metric could be learned" in run_job(study, "audit").note


def test_deleting_a_study_deletes_its_uploads_and_spares_another_studys(
    make_study, owner, run_job, django_capture_on_commit_callbacks
):
    places = []
    for study in (make_study("first", cases=20), make_study("second", cases=20)):
        simulate(study=study, count=2)
        job = run_job(study, "audit", predictions=predictions(study, own=by_priors_and_age))
        places += uploads_of(job).values()
    with django_capture_on_commit_callbacks(execute=True):
        delete_study(study=study, user=owner)
    assert [default_storage.exists(place) for place in places] == [True, False]
