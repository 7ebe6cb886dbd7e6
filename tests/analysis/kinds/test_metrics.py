from functools import partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from analysis.dashboards.drawing import draw_chart
from analysis.jobs.launching import launch_again, launch_job
from analysis.jobs.results import Result
from analysis.kinds.metrics import charts, kind
from analysis.kinds.metrics.dashboard import dashboard
from analysis.kinds.shared.files import metric_content, metric_files
from analysis.learners import ALWAYS_SHOWN, DEFAULT_LEARNERS
from analysis.metric_learning import Metric, triplet_loss
from likewise.samples import make_samples
from survey.domain.design.case_sets import case_frame, store_case_set
from survey.models import Origin
from survey.rules.refusal import Refusal
from tests.support import made_up
from tests.support.raters import add_rater, by_priors_and_age

pytestmark = pytest.mark.filterwarnings("ignore::analysis.metric_learning.NothingToLearn")

QUICK = {"learners": "euclidean,ordinal", "repeats": 2, "bootstraps": 0}


@pytest.fixture
def analyse(run_job):
    def run(study, **parameters):
        job = run_job(study, "metrics", **{**QUICK, **parameters})
        assert job.state == "done", job.note
        return Result(job)

    return run


def draws_every_chart(result):
    offered = dashboard(result).charts
    assert all(b"<svg" in draw_chart(chart, "svg", mark="") for chart in offered.values())
    return set(offered)


def test_a_tick_between_whole_percentages_is_not_rounded(case_set):
    shares = pd.DataFrame({"column": ["age"], "share": [0.2], "low": [0.19], "high": [0.2]})
    shares = shares.assign(clear=True, disputed=False)
    result = SimpleNamespace(
        frame=lambda name: shares, facts={}, job=SimpleNamespace(case_set=case_set)
    )
    figure = Figure()
    charts.importance(result, figure)
    (axes,) = figure.axes

    labelled = [float(label.get_text().rstrip("%")) for label in axes.get_xticklabels()]

    assert 2.5 in labelled
    assert labelled == pytest.approx(100 * axes.get_xticks())


@pytest.mark.slow
def test_recovers_and_explains_a_known_metric(study, analyse):
    for number, noise in enumerate([0.1, 0.2, 0.4, 0.6, 0.9, 1.3]):
        add_rater(study, f"p{number}", range(1, 101), noise=noise)
    result = analyse(study, learners=list(DEFAULT_LEARNERS), bootstraps=500, linear="priors_count")

    losses = result.frame("losses").set_index("learner")
    assert losses["fits"].to_dict() == dict.fromkeys([*ALWAYS_SHOWN, *DEFAULT_LEARNERS], 12)
    assert losses["triplet"]["ordinal"] < losses["triplet"]["euclidean"] - 0.1
    assert losses["symmetric"]["rater_model"] < losses["symmetric"]["best_column"] - 0.02
    differences = result.frame("differences").set_index(["learner", "loss"])["difference"]
    paired = losses["knn_l1"]["lsml"] - losses["knn_l1"]["euclidean"]
    assert differences["lsml", "knn_l1"] == pytest.approx(paired)

    importance = result.frame("importance")
    assert list(importance["column"][:2]) == ["priors_count", "age"]
    assert importance["low"][1] > importance["high"][2:].max()
    prior = result.tables["trade_offs"][0]
    assert (prior["column"], result.facts["trade_off_unit"]) == ("priors_count", "years of Age")
    more, fewer = map(int, prior["change"].split(" instead of "))
    assert prior["low"] < prior["equivalent"] < prior["high"] < 12 * (more - fewer)
    assert result.frame("map")[["x", "rating"]].corr().iloc[0, 1] > 0.8
    assert result.frame("learnability").set_index("learner")["correlation"]["personal"] < -0.7

    assert "most weight to “Prior offences”" in dashboard(result).finding
    assert len(draws_every_chart(result)) == 8


def test_reversing_the_scale_changes_nothing_that_is_explained(make_study, analyse):
    def explained(slug, rule):
        study = make_study(slug)
        for key, weight in zip("abcd", [0.6, 0.8, 1, 1.2], strict=True):
            add_rater(study, key, range(1, 61), rule=partial(rule, weight), noise=0)
        return analyse(study, bootstraps=100)

    def rating(weight, case):
        return round(weight * by_priors_and_age(case))

    upward = explained("up", rating)
    downward = explained("down", lambda weight, case: 6 - rating(weight, case))
    for table, columns in {
        "importance": ["share", "disagreement"],
        "personal_importance": ["share"],
        "trade_offs": ["points", "equivalent"],
        "participants": ["pooled_symmetric", "personal_symmetric"],
        "against_baselines": ["difference"],
    }.items():
        first, second = (result.frame(table)[columns] for result in (upward, downward))
        np.testing.assert_allclose(first, second, atol=1e-5, err_msg=table)


def test_raters_who_split_keep_a_column_in_the_metric_and_the_page_says_so(study, analyse):
    def rule(side, case):
        return 3 + side * ((case["sex"] == "Male") - 0.5) * 2 + 0.02 * (case["age"] - 44)

    for number in range(6):
        add_rater(study, f"p{number}", range(1, 61), rule=partial(rule, (-1) ** number))
    result = analyse(study)
    importance = result.frame("importance").set_index("column")
    assert importance["share"]["sex"] > 0.5
    assert list(importance.index[importance["disputed"]]) == ["sex"]
    assert "disagree on which way to count “Sex”" in dashboard(result).finding


def test_trade_offs_take_only_possible_steps_and_a_unit_with_a_clear_effect(
    make_study, owner, analyse
):
    cases = {
        key: {**values, "owner": int(key) % 3 // 2, "dose": int(key) % 4 * 25}
        for key, values in made_up.defendants(80).items()
    }
    extra = [made_up.COLUMNS[3].changed(name=name, label=name) for name in ("owner", "dose")]
    columns = [*made_up.COLUMNS, *extra]
    case_set = store_case_set(name="n", owner=owner, columns=columns, cases=cases)
    study = make_study(case_set=case_set)
    for key in "abcd":
        add_rater(study, key, range(1, 81), rule=lambda case: 4 - case["owner"] - case["dose"] / 40)

    result = analyse(study, features="age,owner,dose", bootstraps=200)
    rows = result.frame("trade_offs").set_index("column")
    assert result.facts["trade_off_unit"] == "units of dose"  # not age, which nobody used
    assert rows["change"]["owner"] == "1 instead of 0"
    assert rows["low"]["owner"] < 40 < rows["high"]["owner"] <= 75

    result = analyse(study, features="age,owner")
    assert result.facts["trade_off_unit"] == ""
    assert [row["equivalent"] for row in result.tables["trade_offs"]] == [None, None]


@pytest.mark.slow
def test_the_published_study_gives_the_corrected_shares(public_data, owner, analyse):
    result = analyse(make_samples(owner=owner, say=print), learners="", repeats=1, bootstraps=500)
    shares = result.frame("importance").set_index("column")
    assert shares["share"][["priors_count", "age", "c_charge_degree"]].tolist() == pytest.approx(
        [0.89, 0.09, 0.02], abs=0.01
    )
    assert list(shares.index[shares["clear"]]) == ["priors_count", "age", "c_charge_degree"]
    assert not shares["disputed"].any()
    assert ((shares["low"] <= shares["share"]) & (shares["share"] <= shares["high"])).all()
    logged = [row["column"] for row in result.tables["scales"] if row["log"]]
    assert logged == ["juv_fel_count", "juv_misd_count", "priors_count"]
    judged = case_frame(result.job.case_set).loc[result.frame("map")["case"]]
    stored = Metric.from_json(result.file("metric-pooled.json")).importance(judged)
    assert stored == pytest.approx(shares["share"].to_dict())


def test_stored_metrics_are_the_panels_and_each_participants(study, analyse):
    for key in "abc":
        add_rater(study, key, range(1, 151), rule=lambda case: 1 + case["priors_count"] / 2)
    add_rater(study, "../dissenter", range(1, 151), rule=lambda case: case["age"] / 14)
    result = analyse(study)

    unjudged = case_frame(study.case_set)[150:]
    files = metric_files(result)
    assert set(files) == {None, "a", "b", "c", "../dissenter"}
    pooled, own = (Metric.from_json(metric_content(result, key)) for key in (None, "../dissenter"))
    assert triplet_loss(pooled.transform(unjudged), unjudged["priors_count"]) < 0.25
    assert own.importance(unjudged)["age"] > pooled.importance(unjudged)["age"] + 0.1
    dissenter = result.frame("participants").set_index("participant").loc["../dissenter"]
    assert dissenter["personal_symmetric"] < dissenter["pooled_symmetric"] - 0.1


def test_people_who_answer_at_random_teach_no_metric(study, analyse):
    for number in range(30):
        add_rater(study, f"p{number}", range(1 + number, 21 + number), rule=lambda _: 3, noise=1.3)
    result = analyse(study, learners="")
    assert "no better than chance" in dashboard(result).finding
    assert not any(row["clear"] for row in result.tables["importance"])
    assert metric_files(result) == {}


def test_columns_that_nobody_used_get_next_to_nothing_and_are_not_named(study, analyse):
    for number in range(30):
        cases = range(1 + 6 * number, 21 + 6 * number)
        add_rater(study, f"p{number}", cases, rule=lambda c: 1.5 + c["priors_count"] / 3, noise=0.7)
    result = analyse(study, learners="")
    first, *others = result.tables["importance"]
    assert (first["column"], first["clear"]) == ("priors_count", True)
    assert sum(row["share"] for row in others) < 0.05
    assert not any(row["clear"] for row in others)
    assert dashboard(result).finding.count("“") == 1


def test_a_cue_that_turns_round_is_found_though_only_two_people_rate(study, analyse):
    for key in "ab":
        add_rater(study, key, range(1, 121), rule=lambda case: 1 + ((case["age"] - 44) / 13) ** 2)
    first = analyse(study, learners="").tables["importance"][0]
    assert (first["column"], first["clear"], first["share"] > 0.9) == ("age", True, True)


def test_the_papers_learners_run_by_default_only_on_a_design_like_its_own(make_study, owner):
    def learners(slug, cases):
        add_rater(study := make_study(slug), "a", range(1, 1 + cases))
        return launch_job(study=study, kind="metrics", user=owner).parameters["learners"]

    assert (learners("dense", 120), learners("sparse", 30)) == (list(DEFAULT_LEARNERS), [])


@pytest.mark.slow
def test_nothing_is_learned_from_held_out_cases(make_study, owner, analyse):
    """Raters agree on ratings that have nothing to do with the many features."""
    generator = np.random.default_rng(0)
    noise = [made_up.COLUMNS[1].changed(name=f"noise{number}") for number in range(30)]
    cases = {
        key: {**values, **{column.name: generator.normal() for column in noise}}
        for key, values in made_up.defendants(40).items()
    }
    columns = [*made_up.COLUMNS, *noise]
    study = make_study(case_set=store_case_set(name="n", owner=owner, columns=columns, cases=cases))
    for key in "abc":
        add_rater(study, key, range(1, 41), rule=by_priors_and_age, noise=0)
    result = analyse(study, features=[column.name for column in noise], repeats=5)
    assert result.frame("pooling")["triplet"].min() > 0.4


def test_the_numbers_follow_the_seed_and_not_how_work_is_divided(study, analyse, monkeypatch):
    add_rater(study, "a", range(1, 21))
    first, reseeded = analyse(study, bootstraps=20), analyse(study, seed=1)
    monkeypatch.setattr(kind, "SPLITS_PER_UNIT", 1)
    assert analyse(study, bootstraps=20).tables == first.tables
    assert reseeded.tables["losses"] != first.tables["losses"]


@pytest.mark.slow
def test_each_setting_changes_what_it_should(study, analyse):
    add_rater(study, "a", range(1, 61))

    def losses(**parameters):
        result = analyse(study, learners="euclidean,lsml,ordinal", repeats=1, **parameters)
        return result.frame("losses").set_index("learner")["knn_l1"]

    usual = losses()
    for setting, learners in [
        ({"alpha": 10}, ["lsml"]),
        ({"sigma": 1}, ["lsml", "ordinal"]),
        ({"k": 1}, list(usual.index)),
        ({"train_share": 0.5}, list(usual.index)),
        ({"log1p": "priors_count"}, ["euclidean", "lsml", "ordinal"]),
        ({"linear": "priors_count"}, list(ALWAYS_SHOWN)),
    ]:
        assert list(usual.index[losses(**setting) != usual]) == learners, setting


@pytest.mark.slow
def test_a_sparse_design_with_awkward_raters_lists_what_it_skipped(study, analyse):
    for number in range(8):
        add_rater(study, f"p{number}", range(1 + 20 * number, 21 + 20 * number))
    add_rater(study, "flat", range(1, 31), rule=lambda case: 3, noise=0)
    add_rater(study, "brief", [7], origin=Origin.SIMULATED)
    result = analyse(study, bootstraps=20, leave_out_simulated=False)

    skipped = result.frame("skipped").set_index("participant")
    assert set(skipped["reason"]["flat"]) == {"They gave one rating throughout."}
    assert set(skipped["origin"]["brief"]) == {"simulated"}
    for row in result.tables["losses"]:
        assert row["fits"] + skipped["splits"][skipped["learner"] == row["learner"]].sum() == 20
        assert None not in row.values()
    assert result.tables["importance"][0]["column"] == "priors_count"
    assert not {"flat", "brief"} & set(metric_files(result))
    assert "fits were skipped" in dashboard(result).cautions[0]
    assert "losses" in draws_every_chart(result)


def test_too_few_ratings_to_hold_out_still_give_a_pooled_metric(study, analyse):
    for number in range(6):
        add_rater(study, f"p{number}", range(1, 6), rule=lambda case: case["age"] / 14)
    result = analyse(study, features="age")
    assert [row["fits"] for row in result.tables["losses"]] == [0] * 5
    assert "too few cases to test" in dashboard(result).finding
    assert draws_every_chart(result) == {"importance", "map", "participants"}


def test_a_panel_that_never_varies_is_told_so(study, analyse):
    add_rater(study, "flat", range(1, 21), rule=lambda case: 3, noise=0)
    result = analyse(study)
    assert dashboard(result).finding.startswith("No metric could be learned. Every training case")
    assert metric_files(result) == {}


def test_a_learner_that_always_runs_cannot_be_named_but_an_old_job_that_did_runs_again(
    study, owner, analyse
):
    add_rater(study, "a", range(1, 41))
    with pytest.raises(Refusal, match="“rater_model” is not one of"):
        analyse(study, learners="rater_model")
    old = analyse(study, learners="", repeats=1, bootstraps=0).job
    assert old.parameters["learners"] == []
    old.parameters["learners"] = ["ordinal", "rater_model"]
    assert launch_again(job=old, user=owner).parameters["learners"] == ["ordinal"]


def test_one_participant_one_split_and_one_category(study, analyse):
    add_rater(study, "a", range(1, 41), rule=lambda case: 2 + 2 * (case["sex"] == "Male"))
    result = analyse(study, learners="ordinal", features="sex", repeats=1)
    assert [row["learner"] for row in result.tables["losses"]] == [*ALWAYS_SHOWN, "ordinal"]
    assert result.tables["losses"][0]["triplet_low"] is None
    assert result.tables["trade_offs"] == []
    assert draws_every_chart(result) == {"symmetric", "losses", "differences", "importance", "map"}


def test_repeated_cases_measure_consistency_and_unseen_columns_are_flagged(study, analyse):
    add_rater(study, "steady", range(1, 41), noise=0, repeats=20, origin=Origin.SIMULATED)
    add_rater(study, "erratic", range(1, 41), noise=2, repeats=20, origin=Origin.SIMULATED)
    assert "race" not in analyse(study).parameters["features"]
    result = analyse(study, features="age,priors_count,race")
    consistency = result.frame("participants").set_index("participant")["consistency"]
    assert result.facts["consistency_measure"] == "repeats"
    assert consistency["steady"] == 1
    assert consistency["erratic"] < 0.6
    assert any("does not show “Race”" in caution for caution in dashboard(result).cautions)
    assert "simulated" in Metric.from_json(result.file(metric_files(result)[None])).description


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"learners": "svm"}, "“svm” is not one of: euclidean"),
        ({"features": "two_year_recid"}, "“two_year_recid” is not one of"),
        ({"features": ""}, "at least one column"),
        ({"log1p": "sex"}, "“sex” is not one of"),
        ({"log1p": "age", "linear": "age"}, "also to go on a log scale"),
        ({"sigma": 4}, "differ by more than 4"),
        ({"bootstraps": 5}, "at least 20 samples"),
        ({}, "at least three cases"),
    ],
)
def test_refusals_say_why(study, run_job, parameters, message):
    add_rater(study, "a", [1, 2])
    with pytest.raises(Refusal, match=message):
        run_job(study, "metrics", **parameters)
