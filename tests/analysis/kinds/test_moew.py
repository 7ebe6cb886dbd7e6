import io
import json
from random import Random

import pandas as pd
import pytest
from scipy import stats

from analysis.dashboards.drawing import draw_chart
from analysis.jobs.dispatching import Dispatcher
from analysis.jobs.launching import launch_job
from analysis.jobs.results import Result
from analysis.jobs.running import run_unit
from analysis.kinds.moew import groups
from analysis.kinds.moew.kind import MOEW
from analysis.trained import TrainedModel
from survey.domain.design.case_sets import case_frame, store_case_set
from survey.rules.columns import Column
from survey.rules.refusal import Refusal
from tests.support.jobs import run_all_jobs

QUICK = {"budget": "quick", "repeats": 2}
COLUMNS = [
    Column(name="income", type="number"),
    Column(name="region", type="category", protected=True),
    Column(name="repaid", type="category", role="outcome"),
    *(
        Column(name=name, type="number", role="detail")
        for name in ("amount", "patchy", "same", "arrears")
    ),
    *(Column(name=name, type="category", role="detail") for name in ("tier", "rare")),
]


@pytest.fixture
def loans(owner):
    """Another case set than the study's. One region repays more, and a few lack the outcome."""
    random, cases = Random(0), {}
    for number in range(800):
        income, north = random.gauss(0, 1), number % 2
        repaid = income + 1.5 * north + random.gauss(0, 1) > 0.75
        cases[f"={number}"] = {
            "income": income,
            "region": "north" if north else "$south$",
            "repaid": None if number < 5 else "Yes" if repaid else "no",
            "amount": 100 + 10 * income + random.gauss(0, 5),
            "patchy": number if number > 780 else None,
            "same": 1,
            "arrears": number % 4,
            "tier": "abc"[(income > 0) + (income > 1)],
            "rare": "common" if number else "rare",
        }
    return store_case_set(name="loans", owner=owner, columns=COLUMNS, cases=cases)


@pytest.fixture
def train(run_job, study, loans):
    def run(**parameters):
        job = run_job(study, "moew", **{"cases": "loans", **QUICK, **parameters})
        assert job.state == "done", job.note
        return Result(job)

    return run


def by_measure(result, weighting="moew"):
    rows = result.tables["measures"]
    return {row["measure"]: row["test"] for row in rows if row["weighting"] == weighting}


def downloads_of(dashboard):
    return next(one for one in dashboard.sections if one.title == "Take the model away")


def test_the_default_is_accuracy_less_half_the_gap_over_every_group(run_job, study):
    result = Result(run_job(study, "moew", repeats=2))
    assert result.job.snapshot is None
    assert result.facts["compared"] == ["African-American", "Caucasian", "All others"]
    rows = result.tables["comparison"]
    assert [row["weighting"] for row in rows] == [
        "uniform",
        "importance",
        "moew",
        "threshold",
        "group_weights",
    ]
    assert result.parameters["decisions"] == "tuned"
    assert rows[2]["validation"] > rows[0]["validation"]
    for row in rows:
        measures = by_measure(result, row["weighting"])
        assert row["test"] == pytest.approx(measures["accuracy"] - 0.5 * measures["fpr_gap"])


@pytest.mark.slow
def test_closes_a_gap_on_another_case_set_and_says_so(train):
    result = train(repeats=5, budget="standard")
    assert by_measure(result)["fpr_gap"] < by_measure(result, "uniform")["fpr_gap"] / 2
    assert result.facts["classes"] == ["no", "Yes"]
    dashboard = MOEW.dashboard(result)
    assert dashboard.finding.startswith("Use ")
    (chosen,) = (row for row in result.tables["comparison"] if row["recommended"])
    assert chosen["gain_low"] > 0
    gaps = {r["weighting"]: r for r in result.tables["measures"] if r["measure"] == "fpr_gap"}
    assert gaps["moew"]["change_high"] < 0
    # About 110 northerners did not repay, so no number of repeats knows their rate to 5 points.
    assert gaps["uniform"]["test_high"] - gaps["uniform"]["test_low"] > 0.1
    assert "no outcome: 5 of the cases" in dashboard.cautions[-1]
    weight = {(row["outcome"], row["group"]): row["weight"] for row in result.tables["weights"]}
    north, south = (weight["no", group] / weight["Yes", group] for group in ("north", "$south$"))
    assert north > south
    assert "All of them read “region”" in downloads_of(dashboard).text
    assert "unweighted" not in downloads_of(dashboard).text
    assert not any("leaked" in caution for caution in dashboard.cautions)


@pytest.mark.slow
def test_no_group_is_left_out_of_the_gap_and_those_that_fare_worse_are_named(run_job, study, owner):
    random, cases = Random(0), {}
    for number in range(3_000):
        group = "AABBC"[number % 5]
        record = random.gauss(1.5 * (group == "B"), 1)
        district = random.gauss({"A": 0, "B": 1, "C": -4}[group], 0.2)
        late = int(record + random.gauss(0, 1) > 0.5)
        cases[str(number)] = {"record": record, "district": district, "group": group, "late": late}
    columns = [
        *(Column(name=name, type="number") for name in ("record", "district")),
        Column(name="group", type="category", role="detail", protected=True, levels=("A", "B")),
        Column(name="late", type="number", role="outcome"),
    ]
    store_case_set(name="three", owner=owner, columns=columns, cases=cases)
    result = Result(run_job(study, "moew", cases="three", groups="group", repeats=5))
    assert result.facts["compared"] == ["A", "B", "All others"]
    assert by_measure(result)["fpr_gap"] < by_measure(result, "uniform")["fpr_gap"]
    finding, rows = MOEW.dashboard(result).finding, result.tables["groups"]
    assert {row["group"] for row in rows} == {"A", "B", "C"}
    worse = [row for row in rows if row.get("clear") and row["change"] > 0]
    assert worse
    assert all(f"“{row['group']}”" in finding.partition("By “group”")[2] for row in worse)


def test_a_case_that_every_repeat_tests_counts_once_in_its_groups_change():
    wrong = pd.DataFrame({"row": range(50), "uniform": False, "moew": [True] * 5 + [False] * 45})
    change = groups._change(pd.concat([wrong] * 10), "moew", is_repeated=True)
    expected = stats.ttest_1samp(wrong["moew"].astype(float), 0)
    assert (change["low"], change["high"]) == pytest.approx(tuple(expected.confidence_interval()))
    assert change["p"] == pytest.approx(expected.pvalue)


def test_says_when_the_weights_add_nothing_or_it_cannot_tell(train):
    nothing_to_gain = {"outcome": "amount", "features": "income"}
    assert MOEW.dashboard(train(**nothing_to_gain)).finding.startswith("The weights add nothing")
    assert MOEW.dashboard(train(repeats=1)).finding.startswith("One repeat cannot show")


def test_a_limit_is_reported_by_how_often_it_was_met_and_what_it_cost(train):
    result = train(limit=0.05, repeats=4)
    (chosen,) = (row for row in result.tables["comparison"] if row["recommended"])
    gaps = [r["fpr_gap"] for r in result.tables["repeats"] if r["weighting"] == chosen["weighting"]]
    before, after = by_measure(result, "uniform"), by_measure(result, chosen["weighting"])
    finding = MOEW.dashboard(result).finding
    assert f"met the limit of 0.05 in {sum(gap <= 0.05 for gap in gaps)} of 4 repeats" in finding
    assert f"rates from {before['fpr_gap']:.3f} to {after['fpr_gap']:.3f}" in finding
    assert f"accuracy from {before['accuracy']:.3f} to {after['accuracy']:.3f}" in finding
    is_warned = any("misses the limit" in one for one in MOEW.dashboard(result).cautions)
    assert is_warned == (chosen["limit_met"] < 2)
    assert after["accuracy"] > 0.65


@pytest.mark.parametrize("parameters", [{}, {"decisions": "coverage"}])
@pytest.mark.slow
def test_a_threshold_for_each_group_is_measured_but_offered_only_when_asked_for(train, parameters):
    result = train(**parameters)
    score, *measures = result.tables["thresholds"]
    rival = {row["measure"]: row["test"] for row in measures}
    assert rival["fpr_gap"] < by_measure(result, "uniform")["fpr_gap"] / 2
    assert score["test"] == pytest.approx(rival["accuracy"] - 0.5 * rival["fpr_gap"])
    assert not any(row["reads_group"] for row in result.tables["comparison"])
    assert "model-group-thresholds.json" not in result.file_names

    for row in result.tables["comparison"]:
        row["recommended"] = row["weighting"] == "moew"
        row.update(gain=0.1, gain_low=0.09, gain_high=0.11, gain_p=0.001)
        row.update(lead=0.1, lead_low=0.09, lead_high=0.11, lead_p=0.001)
    score.update(difference=0.0, difference_low=-0.01, difference_high=0.01)
    result.tables["comparison"][2].update(lead=0.0, lead_p=1.0)
    assert "rival except a threshold for each group" in MOEW.dashboard(result).finding
    assert "thresholds" in MOEW.dashboard(result).tables

    asked = train(**parameters, group_thresholds=True)
    assert asked.tables["comparison"][-1]["test"] == score["test"]
    assert "reads “region”" in json.loads(asked.file("model-group-thresholds.json"))["note"]
    labels = [link.label for link in downloads_of(MOEW.dashboard(asked)).links]
    assert any("each group, which reads “region”" in label for label in labels)


@pytest.mark.parametrize(
    "parameters",
    [
        {"group_thresholds": True, "groups": "amount"},
        {"decisions": "coverage", "group_thresholds": True},
        {"decisions": "shifted"},
        {"objective": "precision_at_recall", "recall": 0.8},
        {"objective": "top_grade", "grades": "amount"},
        {"objective": "cost_per_impression", "costs": "amount", "impressions": "same"},
        {"outcome": "tier", "objective": "worst_class_error", "features": "region"},
        {"outcome": "amount", "objective": "worst_relative_error", "features": "income"},
    ],
)
def test_every_downloaded_model_makes_the_decisions_that_were_scored(train, loans, parameters):
    result, cases = train(**parameters, repeats=1), case_frame(loans)
    predictions = pd.read_csv(io.BytesIO(result.file("predictions.csv")))
    test = cases[(predictions["split"] == "test").to_numpy()]
    truth = test[result.parameters["outcome"]]
    for row, scored in zip(result.tables["comparison"], result.tables["repeats"], strict=True):
        if not row["file"]:
            continue
        model = TrainedModel.from_json(result.file(row["file"]))
        decided = model.predict(test)
        written = predictions.query("split == 'test'")[f"{row['weighting']}_decision"].tolist()
        if model.classes:
            assert decided.tolist() == written
            assert (decided == truth).mean() == pytest.approx(scored["accuracy"], abs=1e-12)
        else:
            assert decided == pytest.approx(written)
            assert ((decided - truth) ** 2).mean() == pytest.approx(scored["squared_error"])
        if len(model.classes) == 2:
            flagged, repaid = decided == "Yes", truth == "Yes"
            assert flagged.mean() == scored["positive_rate"]
            by_hand = {
                "precision_at_recall": repaid[flagged].mean(),
                "top_grade": test["amount"][flagged].mean(),
                "cost_per_impression": (
                    test["amount"][flagged & repaid].sum() / max((flagged & ~repaid).sum(), 1)
                ),
            }
            if (objective := result.parameters["objective"]) in by_hand:
                assert scored["test"] == pytest.approx(by_hand[objective])


def test_precision_that_comes_of_a_lower_recall_is_not_called_a_gain(train):
    result = train(objective="precision_at_recall", recall=0.8)
    for row in result.tables["comparison"]:
        row["recommended"] = row["weighting"] == "moew"
    result.tables["comparison"][2].update(gain=0.05, gain_p=0.001)
    (exact,) = (
        row
        for row in result.tables["measures"]
        if (row["measure"], row["weighting"]) == ("exact_precision", "moew")
    )
    exact.update(change=0.0, change_low=-0.01, change_high=0.01)
    finding = MOEW.dashboard(result).finding
    assert not finding.startswith("Use")
    assert f"their recalls were {by_measure(result)['recall']:.1%} and" in finding
    exact.update(change=0.05, change_low=0.04, change_high=0.06)
    assert MOEW.dashboard(result).finding.startswith("Use MOEW’s model")


def test_an_error_is_headlined_by_its_name_and_its_own_sign(train):
    result = train(outcome="amount", features="income")
    dashboard, moew = MOEW.dashboard(result), result.tables["comparison"][2]
    assert (
        f"mean squared error was {-moew['test']:.2f} with MOEW’s model, against 2"
        in dashboard.finding
    )
    assert "lower is better" in dashboard.finding
    _, test, change, low, high = (
        float(heading.show(moew[heading.key]).replace("−", "-"))
        for heading in dashboard.tables["comparison"].headings[2:7]
    )
    assert test == pytest.approx(-moew["test"], abs=0.01)
    assert low <= change <= high
    assert "thresholds" not in result.tables


def test_a_leaked_outcome_is_named_and_the_download_says_that_nothing_was_gained(
    run_job, study, owner
):
    columns = [*COLUMNS[:3], Column(name="closed", type="number", label="Account closed")]
    cases = {
        str(n): {
            "income": n % 7,
            "region": "ab"[n % 2],
            "repaid": "nyy"[n % 3],
            "closed": min(n % 3, 1),
        }
        for n in range(300)
    }
    store_case_set(name="leaky", owner=owner, columns=columns, cases=cases)
    result = Result(run_job(study, "moew", cases="leaky", second="", **QUICK))
    dashboard = MOEW.dashboard(result)
    assert "leaked into a feature: “Account closed”" in dashboard.cautions[0]
    assert "in effect the unweighted model" in downloads_of(dashboard).text
    assert "unweighted model" in json.loads(result.file("model-moew.json"))["note"]
    assert TrainedModel.from_json(result.file("model-moew.json")).outcome == "repaid"


def test_every_interval_holds_its_estimate_and_keeps_to_its_range(train):
    tables = train().tables
    for rows, key, low, high in [
        (tables["comparison"], "test", -0.5, 1),
        (tables["comparison"], "gain", -1.5, 1.5),
        (tables["measures"], "test", 0, 1),
        (tables["measures"], "change", -1, 1),
        (tables["thresholds"][1:], "test", 0, 1),
        (tables["thresholds"][1:], "difference", -1, 1),
        (tables["search"], "best", -0.5, 1),
        (tables["weights"], "weight", 0, float("inf")),
    ]:
        for row in rows:
            assert low <= row[f"{key}_low"] <= row[key] <= row[f"{key}_high"] <= high


def test_warns_of_a_gamed_objective(train):
    cautions = " ".join(MOEW.dashboard(train(objective="fpr_gap", budget="standard")).cautions)
    assert "points of accuracy" in cautions
    assert "game an objective" in cautions


@pytest.mark.parametrize(
    ("parameters", "measure"),
    [
        ({"decisions": "coverage", "model": "hinge"}, "fpr_gap"),
        ({"decisions": "shifted", "second": "", "groups": "amount"}, "fpr_gap"),
        ({"limit": 0.1, "recipe": "components"}, "fpr_gap"),
        ({"objective": "precision_at_recall", "recall": 0.8, "groups": ""}, "precision_at_recall"),
        ({"objective": "top_grade", "grades": "amount", "second": "accuracy"}, "top_grade"),
        (
            {"objective": "cost_per_impression", "costs": "amount", "impressions": "same"},
            "cost_per_impression",
        ),
        ({"outcome": "tier", "objective": "worst_class_error"}, "worst_class_error"),
        ({"outcome": "amount", "objective": "worst_relative_error"}, "worst_relative_error"),
    ],
)
@pytest.mark.slow
def test_every_objective_runs_and_its_parameters_launch_it_again(train, parameters, measure):
    result = train(**parameters, repeats=1)
    assert by_measure(result)[measure] >= 0
    assert train(**result.parameters).tables == result.tables


@pytest.mark.slow
@pytest.mark.parametrize("parameters", [{}, {"limit": 0.1}, {"group_thresholds": True}])
def test_the_fewest_cases_allowed_give_a_result(run_job, study, owner, parameters):
    cases = {
        str(n): {"income": n % 7 + n % 3, "region": "ab"[n % 2], "repaid": "nny"[n % 3]}
        for n in range(40)
    }
    store_case_set(name="few", owner=owner, columns=COLUMNS[:3], cases=cases)
    job = run_job(study, "moew", cases="few", **QUICK, **parameters)
    assert job.state == "done", job.note
    assert "rests on very few cases" in " ".join(MOEW.dashboard(Result(job)).cautions)


def test_groups_too_small_to_compare_do_not_stop_an_objective_that_ignores_them(train):
    assert set(by_measure(train(groups="rare", second=""))) == {"accuracy", "positive_rate"}


@pytest.mark.slow
def test_a_search_handed_on_after_every_batch_finds_the_same(train):
    whole, stepwise = train(), train(stepwise=True)
    for name in ("comparison", "candidates"):
        pd.testing.assert_frame_equal(whole.frame(name), stepwise.frame(name))
    assert not whole.frame("candidates").equals(train(seed=1).frame("candidates"))


def test_progress_shows_the_best_score_and_a_lost_unit_costs_only_itself(study, owner, run_job):
    parameters = {**QUICK, "stepwise": True, "second": ""}
    job = launch_job(study=study, kind="moew", user=owner, parameters=parameters)
    published = []

    def lose_the_third(unit):
        published.append(unit)
        if len(published) != 3:
            run_unit(unit)

    Dispatcher(name="dying", capacity=4, publish=lose_the_third).tick()
    job.refresh_from_db()
    assert "Repeat 2 of 2, batch 2 of 4: the best validation score so far is 0." in job.note
    assert job.units.filter(state="done").count() == 3

    job.units.filter(pk=published[2]).update(due_at=job.created_at)
    run_all_jobs()
    job.refresh_from_db()
    assert Result(job).tables == Result(run_job(study, "moew", **parameters)).tables


def test_a_network_goes_a_batch_to_a_unit(study, owner):
    job = launch_job(study=study, kind="moew", user=owner, parameters={**QUICK, "model": "network"})
    assert job.units.filter(function="search").count() == 2 * 4


@pytest.mark.slow
@pytest.mark.parametrize("parameters", [{"model": "network"}, {"recipe": "paper"}])
def test_the_torch_choices_learn(train, parameters):
    pytest.importorskip("torch")
    assert by_measure(train(**parameters, repeats=1, second=""))["accuracy"] > 0.7


@pytest.mark.parametrize("parameters", [{"model": "network"}, {"recipe": "paper"}])
def test_without_torch_its_choices_say_so(study, run_job, monkeypatch, parameters):
    monkeypatch.setattr("moew.models.network.find_spec", lambda name: None)
    job = run_job(study, "moew", **QUICK, **parameters)
    assert job.state == "failed"
    assert job.note.startswith("Networks and the paper’s autoencoder need PyTorch")


def test_the_downloads_agree_with_each_other_and_the_tables(train, loans):
    result = train()
    assert b"\n'=0," in result.file("predictions.csv")
    predictions = pd.read_csv(io.BytesIO(result.file("predictions.csv")))
    weights = pd.read_csv(io.BytesIO(result.file("weights.csv")))
    assert set(weights["case"]) == set(predictions.query("split == 'training'")["case"])
    assert weights["weight"].mean() == pytest.approx(1)

    cases, model = case_frame(loans), TrainedModel.from_json(result.file("model-moew.json"))
    assert model.output(cases) == pytest.approx(predictions["moew"].to_numpy())
    test = (predictions["split"] == "test").to_numpy()
    assert not set(model.training_cases) & set(cases.index[test])
    with pytest.raises(ValueError, match="format 1"):
        TrainedModel.from_json(json.dumps({"format_version": 2}))


@pytest.mark.parametrize(
    "parameters", [{}, {"outcome": "amount", "features": "income", "groups": "", "repeats": 1}]
)
@pytest.mark.slow
def test_every_chart_draws(train, parameters):
    charts = MOEW.dashboard(train(**parameters)).charts
    assert len(charts) >= 6
    for chart in charts.values():
        assert b"<svg" in draw_chart(chart, "svg", mark="")


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"cases": "nobody"}, "is not one of"),
        ({"objective": "os.system"}, "is not one of"),
        ({"objective": "squared_error"}, "is not one of"),
        ({"outcome": "income", "features": "income"}, "cannot also be a feature"),
        ({"groups": "", "second": "fpr_gap"}, "choose their column"),
        ({"second": "accuracy"}, "differs from the first"),
        (
            {"objective": "precision_at_recall", "second": "top_grade", "grades": "amount"},
            "a model has only one",
        ),
        ({"outcome": "amount", "model": "hinge"}, "Hinge loss is for classes"),
        ({"objective": "top_grade"}, "grades: This field is required"),
        ({"outcome": "patchy"}, "40 cases with a value for “patchy”, and there are 19. Upload"),
        ({"outcome": "same"}, "“same” is the same for every case"),
        ({"outcome": "rare", "positive": "rare"}, "“rare” for only 1 of the cases"),
        ({"groups": "rare"}, "needs two with 10 cases or more"),
        ({"objective": "top_grade", "grades": "patchy"}, "“patchy” .* blank for 776 of the cases"),
        ({"log1p": "income"}, "“income” is negative .* Leave it out"),
        ({"positive": "maybe"}, "“Yes” or “no”"),
        (
            {"outcome": "arrears", "objective": "worst_relative_error"},
            "“arrears” is 0 for 200 of the cases, such as case =0. Choose the mean squared",
        ),
    ],
)
def test_settings_that_cannot_work_are_refused_at_launch(train, parameters, message):
    with pytest.raises(Refusal, match=message):
        train(**parameters)


def test_a_colleagues_case_set_is_not_on_offer(study, loans, make_researcher):
    colleague = make_researcher("colleague", study, "analyst")
    with pytest.raises(Refusal) as refusal:
        launch_job(study=study, kind="moew", user=colleague, parameters={"cases": "loans"})
    assert str(refusal.value) == "cases: “loans” is not one of: made-up."
