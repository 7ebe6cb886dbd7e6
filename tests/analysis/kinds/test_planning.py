import pytest

from analysis.jobs.results import Result
from survey.models import Role, Study
from survey.rules.refusal import Refusal
from tests.support.dashboards import open_dashboard
from tests.support.raters import add_rater


def test_the_cheapest_good_design_is_named_and_becomes_a_draft(
    make_study, run_job, owner_client, client_of, make_researcher
):
    study = make_study(cases=60)
    for key in "abcd":
        add_rater(study, key, range(1, 61), noise=0.6)
    job = run_job(study, "planning", repeats=3, seconds_per_case=30, hourly_rate=12, tolerance=0.03)
    designs = Result(job).frame("designs").set_index(["participants", "cases_each"])
    assert designs.index.max() == (4, 42)
    assert designs["triplet"][4, 42] < designs["triplet"][1, 5] - 0.05
    assert designs.loc[(2, 20), ["minutes", "pay", "cost"]].tolist() == [13, 2.6, 5.2]
    good = designs[designs["triplet"] <= designs["triplet"].min() + 0.03]
    ((people, each),) = designs.index[designs["recommended"]]
    assert good["cost"][people, each] == good["cost"].min()
    assert f"rating {each} cases each" in open_dashboard(owner_client, job)

    address = f"{job.get_absolute_url()}pages/draft/"
    assert (
        client_of(make_researcher("analyst", study, Role.ANALYST)).post(address).status_code == 403
    )
    assert owner_client.get(address).status_code == 405
    owner_client.post(address)
    draft = Study.objects.exclude(pk=study.pk).get()
    instrument = draft.protocol.instrument
    assert (draft.state, draft.quota, instrument.cases_each) == ("draft", people, each)
    assert float(instrument.pay.base) == designs["pay"][people, each]
    assert draft.policy.min_minutes == pytest.approx(45 * each / 60, abs=0.05)
    assert instrument.codes != study.protocol.instrument.codes


@pytest.mark.parametrize(("cases", "why"), [(6, "at least 10 cases"), (20, "no times to go by")])
def test_it_says_what_a_pilot_lacks(make_study, run_job, cases, why):
    study = make_study(expected_minutes=None)
    add_rater(study, "a", range(1, cases + 1))
    with pytest.raises(Refusal, match=why):
        run_job(study, "planning")
