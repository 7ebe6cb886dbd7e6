import html
import re
from operator import itemgetter
from random import Random

import numpy as np
import pandas as pd
import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from numpy.random import default_rng

from analysis.dashboards.showing import dashboard_of
from analysis.jobs.launching import launch_again, launch_job
from analysis.jobs.results import Result
from analysis.jobs.running import run_unit
from analysis.jobs.uploads import uploads_of
from analysis.kinds.audit.dashboard import dashboard
from analysis.kinds.audit.parameters import AuditForm
from analysis.kinds.audit.predictions import read_predictions
from analysis.kinds.shared.protected import groupings
from analysis.metric_learning import Metric
from analysis.trained import TrainedModel
from benchmarks.referee.redlining import Town, by_record, in_north
from benchmarks.referee.studies import analyse
from survey.domain.design.case_sets import case_frame, store_case_set
from survey.domain.design.deletion import delete_study
from survey.domain.taking_part.simulation import simulate
from survey.rules.columns import Column
from survey.rules.refusal import Refusal
from tests.support import made_up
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
    for case in study.case_set.cases.order_by("pk"):
        scores = (str(score(case.values)).replace(".", ",") for score in scorers.values())
        lines.append(";".join([case.key, *scores]))
    return SimpleUploadedFile("scores.csv", "\n".join(lines).encode())


def by_sex_and_age(case):
    return 2 + 2 * (case["sex"] == "Male") - 0.03 * (case["age"] - 44)


def by_scorer(rows, **where):
    return {row["scorer"]: row for row in rows if where.items() <= row.items()}


@pytest.mark.slow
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
    assert "often lower than under the panel’s metric" in page


def test_protected_features_decide_who_is_alike_only_if_asked(make_study, run_job):
    study = make_study(cases=60)
    for key in "abc":
        add_rater(study, key, range(1, 61), rule=by_sex_and_age)
    blind = run_job(study, "audit")
    full = run_job(study, "audit", metric=blind.parameters["metric"], without_protected=False)
    assert study.jobs.get(kind="metrics").parameters["learners"] == []
    top = Result(full).tables["leaning"][0]
    assert (top["column"], top["protected"]) == ("sex", True)
    assert Result(full).tables["matched_gaps"] == Result(blind).tables["matched_gaps"] != []
    (offered,) = Result(full).tables["without_protected"]
    assert Result(blind).tables["consistency"][0] == {"metric": "learned", **offered}
    assert Result(blind).tables["without_protected"] == [offered]
    metric = Metric.from_json(Result(full).file("metric-without-protected.json"))
    assert metric.columns == ["age"]
    assert "The metric counts Sex" in " ".join(dashboard(Result(full)).cautions)
    assert "The metric counts" not in " ".join(dashboard(Result(blind)).cautions)


@pytest.mark.parametrize("kind", ["audit", "frontier"])
def test_raters_who_heed_only_protected_columns_leave_no_metric(make_study, run_job, kind):
    study = make_study(cases=60)
    for key in "abc":
        add_rater(study, key, range(1, 61), rule=lambda case: 4 if case["sex"] == "Male" else 2)
    assert "only by protected columns" in run_job(study, kind).note


@pytest.mark.slow
def test_a_penalty_on_a_proxy_is_exposed_and_every_clear_gap_is_named(db):
    def redlining(cases):
        return by_record(cases) + 0.45 * in_north(cases) + 0.4 * (cases["sex"] == "Male")

    town = Town(scores={"faithful": by_record, "redlining": redlining})
    audited = analyse(town.study(default_rng(0)), "audit")
    race = by_scorer(audited.tables["matched_gaps"], column="race")
    sign = 1 if race["redlining"]["group"] == "Black" else -1
    gap = sign * town.true_gap(redlining, "race", "Black", "White")
    assert race["redlining"]["low"] < gap < race["redlining"]["high"]
    assert race["redlining"]["gap"] == pytest.approx(gap, abs=0.02)
    assert race["faithful"]["high"] - race["faithful"]["low"] > 0.03, "the metric is uncertain too"
    learned = by_scorer(audited.tables["consistency"], metric="learned")["redlining"]
    assert learned["beyond_chance"] == pytest.approx(town.true_consistency(redlining), abs=0.03)
    gaps, cleared = audited.finding.split("; ")
    assert gaps.startswith("“redlining” treats like cases differently by ")
    assert re.search(r"by Race \((Black .*above White|White .*below Black)\)", gaps)
    assert re.search(r"by Sex \(Female \d+ .*below Male\)", gaps)
    assert cleared.startswith("“faithful” shows no clear gap")
    assert audited.finding.count(". ") == 1


@pytest.mark.slow
def test_cases_that_the_metric_cannot_place_open_no_gap(db):
    audited = analyse(Town(scores={"fair": by_record}, blank=0.4).study(default_rng(0)), "audit")
    assert "no clear gap" in audited.finding
    left_out = 1500 - audited.tables["consistency"][0]["cases"]
    assert f"leave out {left_out} cases with no value" in " ".join(audited.dashboard.cautions)


def test_the_metric_has_one_set_of_shares(rated, run_job):
    job = run_job(rated, "audit")
    audit, learned = Result(job), Result(job.sources.get())
    shares = [(row["column"], row["share"]) for row in audit.tables["leaning"]]
    assert shares == [(row["column"], row["share"]) for row in learned.tables["importance"]]
    judged = case_frame(job.case_set).loc[[row["case"] for row in learned.tables["map"]]]
    assert dict(shares) == pytest.approx(
        Metric.from_json(audit.file("metric.json")).importance(judged)
    )


@pytest.mark.slow
def test_planted_faults_are_exposed_and_a_blind_score_is_cleared(rated, run_job, owner_client):
    def is_black(case):
        return int(case["race"] == "African-American")

    random = Random(0)
    upload = predictions(
        rated,
        group=is_black,
        penalty=lambda case: by_priors_and_age(case) + is_black(case),
        rare=lambda case: int(random.random() < 0.04),
        blind=by_priors_and_age,
    )
    job = run_job(rated, "audit", predictions=upload, scores="")
    tables = Result(job).tables
    gaps = by_scorer(tables["matched_gaps"], group="African-American", reference="Caucasian")
    assert gaps["group"]["gap"] == pytest.approx(0.5)
    assert gaps["penalty"]["low"] > 0.15
    assert gaps["blind"]["low"] <= 0 <= gaps["blind"]["high"] < 0.02
    learned = by_scorer(tables["consistency"], metric="learned")
    assert learned["rare"]["beyond_chance_low"] < 0 < 0.95 < learned["rare"]["consistency"]
    assert learned["blind"]["beyond_chance"] > 0.8
    rates = by_scorer(tables["error_rates"], group="African-American")["group"]
    assert (rates["false_positive_rate"], rates["false_negative_rate"]) == (1, 0)

    page, pair = (
        open_dashboard(owner_client, job),
        by_scorer(tables["matched_pairs"][::-1], group="African-American")["group"],
    )
    finding = dashboard(Result(job)).finding
    assert finding.startswith("“group” treats like cases differently by Race (African-American 50")
    assert "“penalty” treats like cases differently by Race" in finding
    assert "“rare” and “blind” show no clear gap" in finding
    assert "rare gives one value to 9" in page
    assert f"Case {pair['reference_case']} (Caucasian): group gives 0" in page


def test_scorers_are_compared_on_the_cases_that_they_share(rated, run_job):
    cases = rated.case_set.cases.order_by("pk")[:70]
    lines = ["case,copy", *(f"{case.key},{case.values['decile_score']}" for case in cases)]
    upload = SimpleUploadedFile("copy.csv", "\n".join(lines).encode())
    result = Result(run_job(rated, "audit", predictions=upload))
    for name in ("matched_gaps", "consistency", "accuracy", "error_rates", "calibration"):
        original, copy = (
            [row | {"scorer": ""} for row in result.tables[name] if row["scorer"] == scorer]
            for scorer in ("decile_score", "copy")
        )
        assert original == copy != [], name
    cautions = " ".join(dashboard(result).cautions)
    assert "the 70 cases that all the scorers share" in cautions
    assert "does not say which cases its models were trained on" in cautions


@pytest.mark.slow
def test_scorers_that_share_no_cases_are_not_compared(rated, run_job, owner_client):
    lines = ["case,odd,even", *(f"{n},{n}," if n % 2 else f"{n},,{n}" for n in range(1, 61))]
    upload = SimpleUploadedFile("halves.csv", "\n".join(lines).encode())
    job = run_job(rated, "audit", predictions=upload, scores="")
    assert {row["cases"] for row in Result(job).tables["consistency"]} == {30}
    page = open_dashboard(owner_client, job)
    assert "cannot be compared" in page
    assert "is the most consistent" not in page


def test_a_split_column_keeps_training_cases_out_of_accuracy(rated, run_job):
    cases = case_frame(rated.case_set).reset_index()
    is_test = cases.index >= 200
    # A model that has learned its training cases by heart, and gets every other case wrong.
    table = cases[["case"]].assign(model=(cases["two_year_recid"] != is_test) * 1)
    table["Split"] = pd.Series(is_test).map({True: "Test", False: "train"})
    upload = SimpleUploadedFile("pandas.csv", table.to_csv().encode())
    result = Result(run_job(rated, "audit", predictions=upload))
    accuracy = by_scorer(result.tables["accuracy"])
    assert {key: row["cases"] for key, row in accuracy.items()} == {
        "decile_score": 100,
        "model": 100,
    }
    assert accuracy["model"]["auc"] == 0
    assert not any("trained on" in caution for caution in dashboard(result).cautions)


@pytest.mark.parametrize(
    ("content", "held_out"),
    [
        (",case,x\n0,1,0.5\n1,2,0.7", None),
        ("Unnamed: 0,index,case,x\n5,0,1,0.5\n9,1,2,0.7", None),
        (",case,x\n0,1,0.5\n0,2,0.7", None),
        ("case,id,fold,x\n1,7,0,0.5\n2,8,1,0.7", None),
        ("case,split,x\n1,0,0.5\n2,1,0.7", None),
        ("case,split,x\n1,validation,0.5\n2,held_out,0.7", {"2"}),
        ("case,split,x\n1,val,0.5\n2,training,0.7", {"1"}),
        ("case,split,x\n1,train,0.5\n2,,0.7", set()),
        ("case,y_true,is_test,x\n1,1,0,0.5\n2,0,1,0.7", {"2"}),
        ("case,label,is_train,x\n1,1,False,0.5\n2,0,True,0.7", {"1"}),
    ],
)
def test_row_numbers_and_splits_are_not_scores(content, held_out):
    file = read_predictions(content.encode(), {"1", "2"})
    assert (file.scores, file.held_out) == ({"x": {"1": 0.5, "2": 0.7}}, held_out)


def test_columns_named_as_the_cases_own_are_scores_if_nothing_else_is():
    file = read_predictions(
        b"case,age,sex,y_true\n1,3,1,0\n2,4,0,1", {"1", "2"}, "", ["age", "sex"]
    )
    assert (list(file.scores), file.passed_over) == (["age", "sex"], ["y_true"])


@pytest.mark.slow
def test_the_researcher_picks_an_uploads_scorers(rated, run_job):
    def audited(**settings):
        columns = {"model": by_priors_and_age, "fee": lambda case: case["age"] % 7}
        columns |= {"age": itemgetter("age"), "again": itemgetter("two_year_recid")}
        upload = predictions(rated, **columns)
        return Result(run_job(rated, "audit", predictions=upload, scores="", **settings))

    guessed = audited()
    assert list(guessed.facts["labels"]) == ["model", "fee"]
    assert "not audited: “age”, “again”" in " ".join(dashboard(guessed).cautions)
    assert list(audited(prediction_columns="Model, age").facts["labels"]) == ["model", "age"]
    with pytest.raises(Refusal, match="no column “other”"):
        audited(prediction_columns="other")


@pytest.mark.slow
def test_a_model_is_flipped_and_not_judged_on_its_training_cases(rated, run_job):
    features = "sex,age,priors_count"
    trained = run_job(rated, "moew", repeats=1, budget="quick", features=features)
    tables = Result(run_job(rated, "audit", model=trained.public_id, scores="")).tables
    assert by_scorer(tables["consistency"])["moew"]["cases"] == 300
    with pytest.raises(Refusal, match=r"no model “weights\.csv”\. Choose from .*model-moew"):
        run_job(rated, "audit", model=trained.public_id, model_file="weights.csv")
    with pytest.raises(Refusal, match="choose that job too"):
        run_job(rated, "audit", model_file="model-moew.json")
    assert by_scorer(tables["accuracy"])["moew"]["cases"] == Result(trained).facts["sizes"][2]

    model = TrainedModel.from_json(Result(trained).file("model-uniform.json"))
    women, men = (
        model.output(case_frame(rated.case_set).assign(sex=sex)) for sex in ("Female", "Male")
    )
    flipped = by_scorer(tables["flips"], group="Female", reference="Male")["uniform"]
    assert flipped["change"] == pytest.approx((women - men).mean())
    assert flipped["decisions_changed"] == pytest.approx(((women > 0.5) != (men > 0.5)).mean())
    assert flipped["largest"] > 0 == by_scorer(tables["flips"], column="race")["uniform"]["largest"]


def test_a_model_of_something_else_is_not_judged_against_the_outcome(rated, run_job):
    settings = {"outcome": "age", "features": "sex,priors_count", "repeats": 1, "budget": "quick"}
    result = Result(run_job(rated, "audit", model=run_job(rated, "moew", **settings).public_id))
    assert [(row["scorer"], row["cases"]) for row in result.tables["accuracy"]] == [
        ("decile_score", 300)
    ]
    assert "MOEW model was trained to predict “Age”" in " ".join(dashboard(result).cautions)


def test_a_model_of_many_classes_is_refused_at_launch(rated, owner):
    settings = {"outcome": "race", "features": "age,priors_count"}
    trained = launch_job(study=rated, kind="moew", user=owner, parameters=settings)
    with pytest.raises(Refusal, match="predicts “Race”, which has more than two classes"):
        launch_job(study=rated, kind="audit", user=owner, parameters={"model": trained.public_id})
    assert rated.jobs.get() == trained


def test_settings_that_an_existing_metric_overrides_are_not_listed_as_applied(
    make_study, run_job, owner_client
):
    arms = [{"key": "plain", "label": "Plain"}, {"key": "warned", "label": "Warned"}]
    study = make_study(cases=20, conditions=arms)
    simulate(study=study, count=12)
    metric = run_job(study, "metrics", condition="plain", repeats=1, bootstraps=0).public_id
    job = run_job(study, "audit", metric=metric, condition="warned", leave_out_simulated=True)
    assert (job.parameters["condition"], job.parameters["leave_out_simulated"]) == ("plain", False)
    page = html.unescape(owner_client.get(job.get_absolute_url()).text)
    assert "“Condition” and “Leave out simulated participants” had no effect" in page
    assert "<dd>Warned</dd>" not in page


def test_without_a_protected_column_the_audit_says_what_it_could_not_do(make_study, owner, run_job):
    columns = [column.changed(protected=False) for column in made_up.COLUMNS]
    cases = store_case_set(name="open", owner=owner, columns=columns, cases=made_up.defendants(80))
    study = make_study(cases=40, case_set=cases)
    add_rater(study, "a", range(1, 41))
    assert (
        "no column of the case set is marked" in dashboard(Result(run_job(study, "audit"))).finding
    )


@pytest.mark.parametrize(
    ("values", "column", "sizes"),
    [
        ("a" * 30 + "b" * 20 + "c" * 6 + "d" * 6, {}, {"b": 20, "All others": 12, "a": 30}),
        ("a" * 30 + "b" * 20 + "c" * 6, {"levels": ("a", "b")}, {"a": 30, "b": 20}),
        ("a" * 30 + "b" * 20 + " " * 20, {"levels": ("a",)}, {"a": 30, "All others": 20}),
        ([*range(40), None], {"type": "number"}, {"Up to 19": 20, "Over 19": 20}),
        ([1.0] * 30 + [0.0] * 10, {"type": "number"}, {"0": 10, "1": 30}),
    ],
)
def test_a_protected_column_makes_groups_with_the_reference_last(values, column, sizes):
    column = Column(**{"name": "x", "type": "category", **column})
    (grouping,) = groupings(pd.DataFrame({"x": list(values)}), [column])
    assert [(name, mask.sum()) for name, mask in grouping.members.items()] == list(sizes.items())


@pytest.mark.parametrize(
    ("content", "why"),
    [
        (b"case,score\n1,0.5\n999,0.5\n1,0.2", r"Row 3.*not in the study(.|\n)*Row 4.*twice"),
        (b"case,score\n1,0.5\n2,high", "Row 3.*not a number"),
        (b"person,score\n1,0.5", "no column “case”"),
        (b"case,note\n1,fine", "1 to 4 columns of scores"),
        (b"case,score\n1,0.5\n2,0.7\n3,", "fewer than 3 cases"),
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


@pytest.mark.parametrize("kind", ["audit", "frontier", "story"])
def test_a_metric_no_better_than_chance_audits_and_trains_nothing(make_study, run_job, kind):
    study = make_study(cases=40)
    for key in "abcdef":
        add_rater(study, key, range(1, 41), rule=lambda case: 3, noise=1)
    job = run_job(study, kind)
    assert job.state == "failed"
    assert "No metric could be learned" in job.note
    assert "chance" in job.note


def offered_metrics(study, owner):
    return list(AuditForm(study=study, user=owner).fields["metric"].queryset)


def test_a_metric_at_chance_is_not_offered(make_study, run_job, owner):
    study = make_study(cases=40)
    for key in "abcdef":
        add_rater(study, key, range(1, 41), rule=lambda case: 3, noise=1)
    metric = run_job(study, "metrics", repeats=1, bootstraps=0)
    assert offered_metrics(study, owner) == []
    with pytest.raises(Refusal, match="learned no metric"):
        run_job(study, "audit", metric=metric.public_id)


def test_a_superseded_metric_is_not_built_on(rated, run_job, owner):
    metric = run_job(rated, "metrics", repeats=1, bootstraps=0)
    assert offered_metrics(rated, owner) == [metric]
    parameters = {"metric": metric.public_id}
    queued = launch_job(study=rated, kind="audit", user=owner, parameters=parameters)
    rated.jobs.filter(kind="metrics").update(revision=0)
    assert offered_metrics(rated, owner) == []
    with pytest.raises(Refusal, match="result is superseded"):
        run_job(rated, "frontier", **parameters)
    run_unit(queued.units.earliest("pk").pk)
    queued.refresh_from_db()
    assert "Its metric is superseded" in queued.note


@pytest.mark.parametrize(("missed", "is_blind"), [(0, False), (1, True)])
def test_only_an_older_audit_loses_its_protected_columns_when_run_again(
    rated, run_job, owner, missed, is_blind
):
    old = run_job(rated, "audit", without_protected=False, neighbours=7)
    old.revision -= missed
    again = launch_again(job=old, user=owner).parameters
    assert (again["without_protected"], again["neighbours"]) == (is_blind, 7)


@pytest.mark.slow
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


@pytest.mark.slow
def test_a_score_that_follows_the_raters_in_a_combination_is_consistent(db):
    def heeded(cases):
        return 0.8 * (cases["priors"] >= 3) * (1 + (cases["degree"] == "Felony"))

    study = Town(heeded, scores={"faithful": heeded}, size=400).study(np.random.default_rng(0))
    audit = analyse(study, "audit")
    assert audit.tables["consistency"][0]["beyond_chance"] > 0.99
    learned = dashboard_of(Result(audit.result.job.sources.get())).sections[0]
    assert "“Prior offences” is above 2 and “Charge degree” is Felony" in learned.text
