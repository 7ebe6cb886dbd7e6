"""Trying screening thresholds on the people so far, and applying them."""

from dataclasses import dataclass

from django.db import transaction
from django.db.models import Count, Q

from survey.domain.access import log_activity, require_role
from survey.domain.fieldwork.flagging import flag_for_screening
from survey.domain.fieldwork.progress import median_pace
from survey.domain.fieldwork.screening import included
from survey.models import Researcher, Role, Status, Study
from survey.rules.prose import listed
from survey.rules.screening import FLAGS, ScreeningPolicy

NO_RULES = ScreeningPolicy(max_failed_checks=None, min_minutes=None, exclude_flags=())
MOST_CHECKS_OFFERED = 5
SHARES_OF_MEDIAN = (0.25, 0.33, 0.5, 0.67, 0.75)


@dataclass(frozen=True)
class PolicyEffect:
    """What a policy would do, beside the one in force. Verdicts given by hand stand."""

    finished: int
    by_hand: int
    failed_checks: int
    too_fast: int
    flagged: int
    included: int
    newly_excluded: int
    newly_included: int


def try_policy(study: Study, policy: ScreeningPolicy) -> PolicyEffect:
    before, after = included(study.policy), included(policy)
    counts = _count_each(
        study,
        Q(status=Status.FINISHED),
        Q(included_by_hand__isnull=False),
        _dropped_by(max_failed_checks=policy.max_failed_checks),
        _dropped_by(min_minutes=policy.min_minutes),
        _dropped_by(exclude_flags=policy.exclude_flags),
        after,
        before & ~after,
        after & ~before,
    )
    return PolicyEffect(*counts)


def threshold_ladders(study: Study, policy: ScreeningPolicy) -> dict[str, list[tuple[float, int]]]:
    """For each rule, some likely thresholds and how many finishers each would drop on its own."""
    checks = len(study.protocol.instrument.attention_checks)
    pace = median_pace(study)
    digits = 0 if pace and pace.minutes >= 10 else 1
    offered: dict[str, set[float]] = {
        "max_failed_checks": set(range(min(checks, MOST_CHECKS_OFFERED))),
        "min_minutes": {round(pace.minutes * share, digits) for share in SHARES_OF_MEDIAN} - {0}
        if pace
        else set(),
    }
    ladders = {}
    for rule, values in offered.items():
        in_use = {getattr(study.policy, rule), getattr(policy, rule)} - {None}
        steps = sorted(values | in_use)
        counts = _count_each(study, *(_dropped_by(**{rule: step}) for step in steps))
        ladders[rule] = list(zip(steps, counts, strict=True))
    return ladders


def flag_counts(study: Study) -> dict[str, int]:
    """By each flag's key, how many finishers it would drop on its own."""
    counts = _count_each(study, *(_dropped_by(exclude_flags=(key,)) for key in FLAGS))
    return dict(zip(FLAGS, counts, strict=True))


def apply_policy(*, study: Study, policy: ScreeningPolicy, user: Researcher) -> None:
    """Later analyses use the new thresholds. Earlier results keep the people they had."""
    require_role(study=study, user=user, role=Role.OWNER)
    flag_for_screening(study, policy)
    text = f"Changed screening from {describe_policy(study.policy)} to {describe_policy(policy)}."
    with transaction.atomic():
        study.screening = policy.plain()
        study.save(update_fields=["screening"])
        log_activity(study=study, actor=user, text=text)


def describe_policy(policy: ScreeningPolicy) -> str:
    allowed, least = policy.max_failed_checks, policy.min_minutes
    checks = "any number of" if allowed is None else f"at most {allowed}" if allowed else "no"
    time = "no least time" if least is None else f"at least {least:g} minutes"
    rules = [f"{checks} failed attention {'check' if allowed == 1 else 'checks'}", time]
    if names := [FLAGS[key].lower() for key in policy.exclude_flags]:
        rules.append(f"no flag for {' or '.join(f'“{name}”' for name in names)}")
    return listed(rules)


def _dropped_by(**threshold: object) -> Q:
    return included(NO_RULES) & ~included(NO_RULES.model_copy(update=threshold))


def _count_each(study: Study, *filters: Q) -> list[int]:
    tallies = {f"n{index}": Count("pk", filter=which) for index, which in enumerate(filters)}
    counts = study.participants.without_models().aggregate(**tallies)
    return [counts[name] for name in tallies]
