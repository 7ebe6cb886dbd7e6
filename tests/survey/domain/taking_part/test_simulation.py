import io
from functools import partial
from statistics import correlation

import pytest
from django.core.management import CommandError, call_command

from survey.domain.fieldwork.screening import included_participants
from survey.domain.taking_part.simulation import simulate
from survey.models import Judgment, LedgerEntry, Origin
from survey.rules.refusal import Refusal
from tests.support.fieldwork import at_once


def answers(study):
    judgments = Judgment.objects.filter(participant__study=study).order_by("pk")
    return list(judgments.values_list("case__key", "answers"))


def test_the_seed_decides_the_answers(make_study):
    one, same, other = make_study("one"), make_study("same"), make_study("other")
    for study, seed in ((one, 1), (same, 1), (other, 2)):
        simulate(study=study, count=3, seed=seed)
    assert answers(one) == answers(same) != answers(other)


def test_simulated_participants_are_marked_included_and_never_owed(study):
    call_command("simulate", "trial", n=3, stdout=io.StringIO())
    call_command("simulate", "trial", n=2, stdout=io.StringIO())
    assert [person.origin for person in included_participants(study)] == [Origin.SIMULATED] * 5
    assert not LedgerEntry.objects.exists()


def test_raters_track_the_outcome_and_differ(make_study):
    people = simulate(study=make_study(cases=200), count=8)
    right = Judgment.objects.filter(answers__bail="yes", case__values__two_year_recid=0).count()
    right += Judgment.objects.filter(answers__bail="no", case__values__two_year_recid=1).count()
    assert 0.55 < right / 1600 < 0.8
    granted = [person.judgments.filter(answers__bail="yes").count() for person in people]
    assert max(granted) - min(granted) > 20


@pytest.mark.parametrize(("slug", "n", "why"), [("trial", 0, "1 to 10,000"), ("lost", 1, "trial")])
def test_the_command_refuses_plainly(study, slug, n, why):
    with pytest.raises(CommandError, match=why):
        call_command("simulate", slug, n=n)


def test_a_double_click_is_no_server_error(transactional_db, study):
    outcomes = at_once(*[partial(simulate, study=study, count=2)] * 2)

    added = [outcome for outcome in outcomes if not isinstance(outcome, Refusal)]
    assert study.participants.count() == sum(map(len, added)) > 0


def test_raters_heed_only_what_the_vignette_shows(make_study):
    study = make_study(cases=200, vignette="{age}")
    simulate(study=study, count=8)
    rows = Judgment.objects.values_list("answers__likelihood", "case__values")
    ratings = [float(rating) for rating, _ in rows]
    age, priors = (
        correlation(ratings, [values[name] for _, values in rows])
        for name in ("age", "priors_count")
    )
    assert abs(age) > 0.5
    assert abs(priors) < 0.15
