"""Numbers, probabilities and choices between profiles are analysed by their values."""

import numpy as np
import pandas as pd
import pytest

from analysis.jobs.results import Result
from analysis.kinds.effects.dashboard import dashboard
from survey.models import Study
from tests.support.dashboards import open_dashboard
from tests.support.imports import asking, run

JOBS = ["Cook", "Nurse", "Pilot", "Clerk", "Baker", "Judge", "Miner"]


@pytest.fixture
def judged():
    """Ten people judge 60 cases. A year adds four points, and the job does nothing."""
    random = np.random.default_rng(0)
    cases = pd.DataFrame({"case": range(60), "years": random.integers(0, 20, 60)})
    cases["job"] = np.resize(JOBS, 60)
    rows = pd.DataFrame({"participant": list("abcdefghij")}).merge(cases, how="cross")
    rows["chance"] = (10 + 4 * rows["years"] + random.normal(0, 3, len(rows))).clip(0, 100).round(1)
    return rows


@pytest.fixture
def analyse(owner_client, tmp_path, run_job):
    def imported_and_analysed(rows, kind, *, slug="new", parameters=(), **questions):
        rows.to_csv(tmp_path / "rows.csv", index=False)
        cases = ("--cases", slug, "--case-columns", "years,job")
        run("import_judgments", slug, tmp_path / "rows.csv", *cases, *asking(**questions))
        job = run_job(Study.objects.get(slug=slug), kind, **dict(parameters))
        open_dashboard(owner_client, job)
        return Result(job)

    return imported_and_analysed


def test_the_summary_describes_each_question_in_its_own_terms(judged, analyse):
    judged["why"] = np.where(judged["case"] < 3, "Too young", "")
    tables = analyse(judged, "summary", chance="probability", why="text").tables

    chance, why = tables["questions"]
    expected = judged["chance"].agg(["mean", "min", "max"]).to_dict()
    assert {name: chance[name] for name in expected} == pytest.approx(expected)
    assert (why["answers"], why["mean"]) == (30, None)
    bands = [row["count"] for row in tables["distribution"]]
    assert (bands[0], sum(bands)) == ((judged["chance"] <= 20).sum(), 600)
    assert tables["agreement"][0]["alpha"] == pytest.approx(
        1 - 9 / judged["chance"].var(), abs=0.01
    )
    assert {f"Job: {job}" for job in JOBS} <= {row["measure"] for row in tables["sample"]}


@pytest.mark.parametrize(("kind", "factor"), [("probability", 1), ("number", -1000)])
def test_an_effect_is_in_the_answers_own_units(judged, analyse, kind, factor):
    judged["chance"] *= factor
    rows = analyse(judged, "effects", chance=kind).tables["effects"]
    years = next(row for row in rows if row["column"] == "years")
    assert years["estimate"] == pytest.approx(4 * factor, rel=0.02)


@pytest.mark.slow
def test_the_metric_follows_the_values_whatever_their_units(judged, analyse):
    def shares(rows, slug, kind):
        result = analyse(rows, "metrics", slug=slug, parameters={"repeats": 1}, chance=kind)
        return {row["column"]: row["share"] for row in result.tables["importance"]}

    percent = shares(judged, "percent", "probability")
    money = shares(judged.assign(chance=5000 - 1000 * judged["chance"]), "money", "number")
    assert percent["years"] > 0.9
    assert money == pytest.approx(percent, abs=1e-3)


def test_tasks_that_everyone_shares_count_once(judged, analyse):
    judged["task"] = judged["case"] // 2
    best = judged.groupby(["participant", "task"])["chance"].rank(method="first")
    rows = judged.assign(chosen=(best == 2).astype(int)).drop(columns="chance")
    result = analyse(rows, "effects", chosen="yes_no")

    # Clustered on participants alone, all six jobs would seem to matter.
    clear = [row["column"] for row in result.tables["effects"] if row["p"] < 0.01]
    assert clear == ["years"]
    finding = dashboard(result).finding
    assert "an association, not the result of an experiment" in finding
