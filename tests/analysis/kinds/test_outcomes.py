import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.oneway import anova_oneway

from analysis.dashboards.showing import dashboard_of
from analysis.jobs.results import Result
from survey.domain.design.studies import add_protocol
from survey.models import Origin, Status
from survey.rules.refusal import Refusal
from tests.support.browser import accessibility_violations, overflows, start_session
from tests.support.dashboards import open_dashboard
from tests.support.design import stored
from tests.support.questionnaire import INCOME, JOB
from tests.support.surveyed import AGE, ARMS, SCALE, add_people, surveyed

CAUSED = "and the conditions caused it, since they were drawn at random."


@pytest.fixture
def analyse(run_job):
    def run(study, question="", **parameters):
        job = run_job(
            study, "outcomes", **({"question": question} if question else {}), **parameters
        )
        assert job.state == "done", job.note
        return Result(job).tables, dashboard_of(Result(job))

    return run


def column(rows, name):
    return [row[name] for row in rows]


def score_of(answers):
    relied, doubted, liked, trusted = (int(answers[row["key"]]) for row in SCALE["rows"])
    return (relied + 4 - doubted + liked + trusted) / 4


def ages(*values):
    return [{"own_age": str(value)} for value in values]


def test_a_grids_score_is_the_default_and_matches_scipy_and_statsmodels(make_study, analyse):
    study, answers = surveyed(make_study, size=40, shifts=(0.1, 0.1, 0.7))
    tables, page = analyse(study)
    plain, warned, explained = scores = [list(map(score_of, own)) for own in answers.values()]
    assert column(tables["means"], "condition") == ["plain", "warned", "explained"]
    assert column(tables["means"], "mean") == pytest.approx(np.mean(scores, axis=1))
    pairs = [(warned, plain), (explained, plain), (explained, warned)]
    tests = [stats.ttest_ind(*pair, equal_var=False) for pair in pairs]
    contrasts = tables["contrasts"]
    assert column(contrasts, "against") == ["plain", "plain", "warned"]
    assert column(contrasts, "low") == pytest.approx(
        [one.confidence_interval().low for one in tests]
    )
    corrected = multipletests([one.pvalue for one in tests], method="holm")[1]
    assert column(contrasts, "p") == pytest.approx(corrected)
    assert tables["overall"][0]["p"] == pytest.approx(anova_oneway(scores).pvalue)
    assert page.finding.endswith(f"“Explained” clearly differs from “Plain” and “Warned”, {CAUSED}")
    assert (tables["reliability"][0]["alpha"] > 0.7, page.cautions) == (True, [])


def test_a_row_that_should_be_reversed_is_noticed_and_can_be_mended(make_study, analyse):
    unmarked = SCALE | {"rows": [row | {"reversed": False} for row in SCALE["rows"]]}
    study, _ = surveyed(make_study, shifts=[0.4], size=60, questions_after=[unmarked])
    tables, page = analyse(study)
    assert page.cautions[0].startswith("“I doubted it” runs against the other rows")
    assert tables["items"][1]["alpha_without"] > 0.6 > tables["reliability"][0]["alpha"]

    mended = study.protocol.instrument.changed(questions_after=[SCALE])
    add_protocol(study=study, instrument=mended, version=2)
    tables, page = analyse(stored(study))
    (everyone,), (scale,) = tables["means"], tables["reliability"]
    assert (page.cautions, tables["contrasts"]) == ([], [])
    assert page.finding == (
        f"The mean score on “How far do you agree?” was {everyone['mean']:.2f}, among 60 "
        f"participants. Its rows have a reliability (alpha) of {scale['alpha']:.2f}."
    )


@pytest.mark.slow
def test_each_type_of_question_has_its_own_figures_and_page(make_study, run_job, owner_client):
    study, answers = surveyed(make_study)
    people = pd.concat({arm: pd.DataFrame(own) for arm, own in answers.items()}, names=["arm", "n"])
    for question, words, option, truth in [
        ("doubted", "The mean answer to “I doubted it”", None, people["doubted"].astype(int)),
        ("used", "who ticked “Record” for", "Record", people["used_record"] == "1"),
        ("used_age", "who ticked “Age” for", "Age", people["used_age"] == "1"),
        ("order", "The mean place of “Fairness”", "Fairness", people["order_fairness"].astype(int)),
        ("job", "no clear difference in any option", "Study", people["job"] == "study"),
    ]:
        job = run_job(study, "outcomes", question=question)
        tables = Result(job).tables
        means = {
            row["condition"]: row["mean"] for row in tables["means"] if row["option"] == option
        }
        assert means == pytest.approx(truth.groupby("arm").mean().to_dict())
        assert words in open_dashboard(owner_client, job)
    counts = people["job"].groupby("arm").value_counts().unstack()
    assert tables["overall"][0]["p"] == pytest.approx(stats.chi2_contingency(counts).pvalue)
    assert len(tables["contrasts"]) == 9


@pytest.mark.parametrize(
    ("place", "origin", "ending"),
    [
        ("questions_after", Origin.SIMULATED, CAUSED),
        ("questions_after", Origin.IMPORTED, "That is a clear difference."),
        (
            "questions_before",
            Origin.SIMULATED,
            "checks balance: it was asked before the treatment.",
        ),
    ],
)
def test_only_what_follows_drawn_conditions_is_caused(make_study, analyse, place, origin, ending):
    study = make_study(screening={}, conditions=ARMS[:2], **{place: [AGE]})
    add_people(study, {"plain": ages(*range(20, 40)), "warned": ages(*range(30, 50))}, origin)
    tables, page = analyse(study)
    assert page.finding.endswith(ending)
    assert tables["contrasts"][0]["causal"] == (ending == CAUSED)


@pytest.mark.parametrize("way", ["leaving", "skipping", "never shown"])
def test_those_whom_a_condition_loses_can_explain_its_difference(make_study, analyse, way):
    shown = {"show_if": {"question": "job", "answers": ["work"]}} if way == "never shown" else {}
    study = make_study(screening={}, conditions=ARMS[:2], questions_after=[JOB, AGE | shown])
    add_people(study, {"plain": ages(*range(20, 60)), "warned": ages(*range(36, 60))})
    assert analyse(study, "own_age")[0]["contrasts"][0]["clear"]
    status = Status.STARTED if way == "leaving" else Status.FINISHED
    add_people(study, {"warned": [{"job": "study"}] * 16}, status=status)
    tables, page = analyse(study, "own_age")
    assert (tables["contrasts"][0]["low"] < 0, tables["overall"][0]["p"] > 0.05) == (True, True)
    assert page.finding.endswith("There is no clear difference.")
    assert "24 of 40 in “Warned”" in page.cautions[-1]
    assert ("only after certain answers" in page.cautions[0]) == bool(shown)


def test_sparse_answers_give_what_they_can(make_study, analyse, run_job, owner_client):
    study = make_study(screening={}, conditions=ARMS, questions_after=[INCOME, AGE, SCALE])
    declined, one_row = {"income_declined": "1"}, {"income": "3", "relied": "2"}
    add_people(study, {"plain": [one_row, declined], "warned": [{"income": "1"}]})
    tables, page = analyse(study, "income")
    assert (column(tables["means"], "n"), tables["means"][0]["mean"]) == ([1, 1, 0], 3)
    assert page.finding.endswith("These answers are too few or too alike to compare.")
    page = open_dashboard(owner_client, run_job(study, "outcomes"))
    assert "was 2.00, among 1 participant in “Plain”." in page
    assert column(analyse(study, "income", condition="warned")[0]["means"], "condition") == [
        "warned"
    ]
    with pytest.raises(Refusal, match="No included participant answered"):
        run_job(study, "outcomes", question="own_age")


def test_of_many_conditions_each_is_set_against_the_first(make_study, analyse):
    arms = [{"key": key, "label": key.upper()} for key in "abcdefg"]
    study = make_study(screening={}, conditions=arms, questions_after=[AGE])
    add_people(study, {key: ages(*range(20, 32)) for key in "abcdef"})
    assert "was from 25.50 to 25.50 in 6 conditions" in analyse(study)[1].finding
    add_people(study, {"g": ages(*range(40, 52))})
    tables, page = analyse(study)
    assert column(tables["contrasts"], "against") == ["a"] * 6
    assert "was 25.50 in “A” and 45.50 in “G”. That is a clear difference" in page.finding


def test_free_text_is_no_outcome(make_study, study, run_job):
    with pytest.raises(Refusal, match="needs a question that is asked once"):
        run_job(study, "outcomes")
    with pytest.raises(Refusal, match="“why” is not one of"):
        run_job(surveyed(make_study, size=2, slug="other")[0], "outcomes", question="why")


def test_the_pages_suit_a_phone(make_study, run_job, page, live_server):
    study, _ = surveyed(make_study)
    page.set_viewport_size({"width": 320, "height": 740})
    start_session(page, live_server.url, "admin")
    for kind in ("outcomes", "summary"):
        assert page.goto(live_server.url + run_job(study, kind).get_absolute_url()).ok
        assert (overflows(page), accessibility_violations(page)) == (False, [])
