import pytest

from analysis.dashboards.downloads import table_latex
from analysis.jobs.results import Result
from analysis.kinds.summary.dashboard import dashboard
from likewise.samples import make_samples
from survey.domain.design.case_sets import store_case_set
from survey.domain.design.studies import template_definition
from survey.domain.pay.earning import notional_pay
from survey.domain.taking_part.respondents import Respondent, add_respondents
from survey.domain.taking_part.simulation import simulate
from survey.models import Participant, Status
from survey.rules.records import CaseAnswers
from survey.rules.refusal import Refusal
from tests.support import made_up
from tests.support.dashboards import open_dashboard
from tests.support.participants import take_part
from tests.support.surveyed import surveyed

ARMS = [{"key": "hidden", "label": "Race hidden"}, {"key": "shown", "label": "Race shown"}]


def column(rows, name):
    return [row[name] for row in rows]


def test_the_published_study_gives_the_known_figures(public_data, owner, run_job):
    study = make_samples(owner=owner, say=print)
    tables = Result(run_job(study, "summary")).tables
    rates = tables["decision_by_rating"]
    # The paper prints 43.1 for 43.17.
    assert column(rates, "mean") == pytest.approx([0.996, 0.966, 0.847, 0.431, 0.189], abs=7e-4)
    assert column(rates, "min") == pytest.approx([0.968, 0.779, 0.5, 0, 0], abs=5e-4)
    assert column(rates, "max") == pytest.approx([1, 1, 1, 0.956, 0.765], abs=5e-4)
    everyone = tables["accuracy"][0]
    shares = [everyone[name] for name in ("overall", "high_confidence", "low_confidence")]
    assert shares == pytest.approx([0.612, 0.644, 0.545], abs=5.1e-4)
    assert column(tables["agreement"], "alpha")[:2] == pytest.approx([0.583, 0.325], abs=5e-4)
    assert tables["judges"][2]["accuracy"] == pytest.approx(0.635)
    people, paired = tables["judges"][0], tables["paired"][0]
    # Over participants alone, the interval would be 0.598 to 0.626.
    assert (people["accuracy_low"], people["accuracy_high"]) == pytest.approx(
        (0.568, 0.654), abs=2e-3
    )
    assert paired["difference"] == pytest.approx(0.612 - 0.635, abs=1e-3)
    assert paired["low"] < 0 < paired["high"]
    assert sum(bonus for *_, bonus in notional_pay(study.participants.all())) == 8960


def test_accuracy_and_errors_follow_the_answers(make_study, run_job):
    study = make_study(cases=20, screening={})
    take_part(study, answer=lambda case: {"bail": ["yes", "no"][case.values["two_year_recid"]]})
    take_part(study, answer=lambda case: {"bail": "no", "confidence": "5"})
    take_part(study, fail_checks=1)
    judged = study.case_set.cases.filter(key__in=study.protocol.case_keys)
    reoffended = judged.filter(values__two_year_recid=1).count() / 20

    tables = Result(run_job(study, "summary", group="sex")).tables
    everyone, *people = tables["accuracy"]
    assert sorted(column(people, "overall")) == pytest.approx([reoffended, 1])
    assert (everyone["high_confidence"], everyone["low_confidence"]) == pytest.approx(
        (reoffended, 1)
    )
    assert tables["judges"][1]["accuracy"] == pytest.approx(reoffended + (1 - reoffended) / 2)
    men = [row for row in tables["errors_by_group"] if row["group"] == "Male"]
    assert (men[0]["fpr"], men[0]["fnr"]) == (0.5, 0)


def test_a_high_score_predicts_the_outcome_high(make_study, owner, run_job):
    rows = made_up.defendants(20)
    for values in rows.values():
        values["two_year_recid"] = "high" if values["decile_score"] > 5 else "low"
    columns = [c.changed(type="category") if c.role == "outcome" else c for c in made_up.COLUMNS]
    cases = store_case_set(name="worded", owner=owner, columns=columns, cases=rows)
    template = template_definition("bail").instrument
    bail = template.with_role("decision")
    options = [o.changed(correct_for="low" if o.key == "yes" else "high") for o in bail.options]
    asked = [one.changed(options=options) if one == bail else one for one in template.questions]
    study = make_study(cases=20, case_set=cases, screening={}, questions=asked)
    take_part(study, answer=lambda case: {"bail": "no"})

    result = Result(run_job(study, "summary", score_threshold=5))
    assert (result.facts["alarm"], result.tables["judges"][2]["accuracy"]) == ("No", 1)


@pytest.mark.slow
def test_people_who_follow_the_score_differ_from_it_by_nothing(make_study, run_job, owner_client):
    study = make_study(cases=20, screening={})
    for _ in range(2):
        take_part(
            study, answer=lambda case: {"bail": ["yes", "no"][case.values["decile_score"] > 4]}
        )
    job = run_job(study, "summary", score="decile_score", score_threshold=4)
    people, (paired,) = Result(job).tables["judges"][0], Result(job).tables["paired"]
    assert people["accuracy_high"] - people["accuracy_low"] > 0.3
    assert (paired["low"], paired["difference"], paired["cases"]) == (None, 0, 20)
    same = f"{people['accuracy']:.1%}"
    assert f"rightly {same} of the time, against the {same}" in open_dashboard(owner_client, job)


@pytest.mark.slow
def test_conditions_are_compared_and_can_be_filtered(make_study, run_job, owner_client):
    study = make_study(cases=20, conditions=ARMS)
    simulate(study=study, count=8)
    job = run_job(study, "summary")
    hidden, shown = Result(job).tables["comparison"][:2]
    assert (hidden["group"], hidden["participants"], shown["group"]) == (
        "Race hidden",
        4,
        "Race shown",
    )
    assert shown["difference"] == pytest.approx(shown["mean"] - hidden["mean"])
    assert shown["difference_low"] < shown["difference"] < shown["difference_high"]
    assert "includes simulated participants" in open_dashboard(owner_client, job)
    assert run_job(study, "summary", condition="shown").snapshot.participant_count == 4


def rated(study, ratings, *, left=0):
    """For each condition, each person's one rating of every case. Some in the second leave."""
    people = [
        Respondent(
            f"{arm}{place}",
            [CaseAnswers(key, {"likelihood": str(rating)}) for key in study.protocol.case_keys],
            condition=arm,
        )
        for arm, own in zip(("hidden", "shown"), ratings, strict=True)
        for place, rating in enumerate(own)
    ]
    gone = [Respondent(f"gone{n}", status=Status.STARTED, condition="shown") for n in range(left)]
    add_respondents(study=study, respondents=[*people, *gone])
    return study


@pytest.mark.parametrize(("left", "verdict"), [(0, "a clear"), (14, "with no clear")])
def test_each_conditions_figure_leads_and_dropout_can_explain_their_difference(
    make_study, run_job, left, verdict
):
    study = make_study(conditions=ARMS, screening={})
    rated(study, [[1, 2, 3, 4, 5] * 6, [3, 4, 4, 5] * 4], left=left)
    shown = dashboard(Result(run_job(study, "summary")))
    assert shown.finding.startswith(
        f"The mean rating was 3.00 in “Race hidden” and 4.00 in “Race shown”, {verdict} difference."
    )
    assert ("16 of 30 in “Race shown”" in shown.cautions[0]) == bool(left)


def test_a_condition_that_nobody_has_entered_is_passed_over(make_study, run_job):
    study = make_study(conditions=[*ARMS, {"key": "late", "label": "Late"}], screening={})
    rows = Result(run_job(rated(study, [[1, 2], [3, 4]]), "summary")).tables["comparison"]
    assert column(rows, "group") == ["Race hidden", "Race shown"]


def test_a_few_unanimous_people_make_no_certain_difference(make_study, run_job):
    study = rated(make_study(conditions=ARMS, screening={}), [[5, 5], [4, 4, 4]])
    _, shown = Result(run_job(study, "summary")).tables["comparison"]
    assert shown["difference"] == pytest.approx(-1)
    assert shown["difference_low"] is None or shown["difference_high"] > 0
    assert not shown.get("clear")


def test_a_group_that_is_wrongly_refused_more_often_is_named(make_study, run_job):
    study = make_study(cases=120, screening={})
    cases = study.case_set.cases.filter(key__in=study.protocol.case_keys)
    refuses = [
        CaseAnswers(case.key, {"bail": "no" if case.values["sex"] == "Female" else "yes"})
        for case in cases
    ]
    add_respondents(study=study, respondents=[Respondent(str(n), refuses) for n in range(10)])
    assert dashboard(Result(run_job(study, "summary", group="sex"))).finding.endswith(
        "“No” more often for “Female” than for “Male”: 100% of the time, against 0%."
    )


def test_raters_are_compared_by_a_demographic(study, run_job):
    for age, person in enumerate(simulate(study=study, count=8), start=20):
        Participant.objects.filter(pk=person.pk).update(demographics={"Age": str(age)})
    rows = Result(run_job(study, "summary", compare_by="Age")).tables["comparison"]
    assert column(rows, "group")[:2] == ["Up to 23", "Over 23"]


@pytest.mark.parametrize(
    ("answers", "lacking"),
    [({"likelihood": "2"}, "Accuracy and error rates need"), ({"bail": "no"}, "need a rating")],
)
def test_one_sparse_respondent_gets_what_can_be_given(
    study, run_job, owner_client, answers, lacking
):
    add_respondents(study=study, respondents=[Respondent("a", [CaseAnswers("1", answers)])])
    assert lacking in open_dashboard(owner_client, run_job(study, "summary"))


def test_a_questionnaire_is_described_by_condition_and_never_quoted(
    make_study, run_job, owner_client
):
    study, answers = surveyed(make_study, shifts=(0, 0.8), size=10)
    job = run_job(study, "summary")
    result, warned = Result(job), answers["warned"]
    rows = {
        (row["question"], row["answer"]): row
        for row in result.tables["questionnaire"]
        if row["condition"] == "warned"
    }
    age = sum(int(one["own_age"]) for one in warned) / 10
    ticked = sum(one["used_record"] == "1" for one in warned)
    assert rows["own_age", None]["mean"] == pytest.approx(age)
    assert rows["used_record", "Yes"]["count"] == ticked
    assert rows["job", "Work"]["share"] == sum(one["job"] == "work" for one in warned) / 10
    assert rows["why", None]["n"] == sum("why" in one for one in warned)
    assert "secret" not in open_dashboard(owner_client, job) + result.file("result.json").decode()

    shown = dashboard(result)
    assert shown.finding.startswith(
        "20 participants answered the questionnaire. The mean score on “How far do you agree?”"
    )
    assert (shown.cautions, shown.answer_first[0].title) == ([], "What was asked once")
    heading, ages = table_latex(result, "questionnaire").decode().splitlines()[3:6:2]
    assert heading == r"Question & Answer & Everyone & Plain & Warned \\"
    assert ages.split(" & ")[4].startswith(f"{age:.2f} (")


def test_a_demographic_is_described_as_its_values_suit(study, run_job):
    for number, person in enumerate(simulate(study=study, count=8)):
        country = ["Peru", "Chad"][number % 2] if number else "secret isle"
        known = {
            "Age": str(20 + number),
            "Country": country,
            "Remark": f"secret {number // 7 or number}",
        }
        Participant.objects.filter(pk=person.pk).update(demographics=known)
    rows = Result(run_job(study, "summary")).tables["demographics"]
    assert [(row["question"], row["answer"], row["count"], row["mean"]) for row in rows] == [
        ("Age", None, None, 23.5),
        ("Country", "Chad", 4, None),
        ("Country", "Peru", 3, None),
        ("Country", "All others", 1, None),
        ("Remark", None, None, None),
    ]


def test_too_few_included_participants_is_a_refusal_that_says_why(study, run_job):
    take_part(study)
    with pytest.raises(Refusal, match=r"has 0.*excluded by screening"):
        run_job(study, "summary")


@pytest.mark.parametrize(
    ("parameters", "why"),
    [({"colour": "red"}, "no parameter “colour”"), ({"group": "age"}, "not one of: race, sex")],
)
def test_bad_parameters_are_refused_with_the_choices(study, run_job, parameters, why):
    with pytest.raises(Refusal, match=why):
        run_job(study, "summary", **parameters)
