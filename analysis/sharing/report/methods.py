"""A methods paragraph, written from the study's own counts."""

import statistics
from collections.abc import Iterable, Iterator

from django.db.models import Count, Max, Min, Q
from django.utils.dateformat import format as format_date

from analysis.sharing.report.flow import Flow, described_participants
from analysis.sharing.report.questions import describe_questions
from survey.domain.fieldwork.progress import median_pace
from survey.domain.fieldwork.screening import included, model_names
from survey.domain.pay.ledger import currency_of
from survey.domain.taking_part.blocks import blocks_of
from survey.models import Comparison, Judgment, Origin, Participant, Study
from survey.models.participant import ParticipantQuerySet
from survey.rules.comparisons import CHOSEN, ODD
from survey.rules.money import format_money
from survey.rules.prose import counted, listed
from survey.rules.recruiters import recruiter_of
from survey.rules.screening import FLAGS, ScreeningPolicy
from survey.rules.signals import FASTEST_READING


def methods_paragraph(study: Study, *, with_pay: bool) -> str:
    described = described_participants(study)
    if not described.exists():
        return " ".join(["Nobody has taken part yet.", *_erasures(study), *_models(study)])
    sentences = [
        *_recruitment(study, described),
        *_attrition(Flow.of(described, study.policy), study.policy),
        *_erasures(study),
        *_task(study, described.filter(included(study.policy))),
    ]
    if pace := median_pace(study):
        finishers = counted(pace.finishers, "timed finisher")
        sentences.append(f"The median time was {pace.minutes:,.1f} minutes, over {finishers}.")
    if with_pay:
        sentences += _pay(study)
    simulated = Participant.objects.filter(study=study, origin=Origin.SIMULATED)
    if added := simulated.exclude(pk__in=described).count():
        sentences.append(
            f"The study also holds {counted(added, 'simulated participant')}, left out of these "
            "counts; any result that includes them is marked."
        )
    return " ".join([*sentences, *_models(study)])


def _models(study: Study) -> Iterator[str]:
    if names := model_names(study):
        yield (
            f"The study also holds the answers of {counted(len(names), 'language model')} "
            f"({listed(names)}), which enter none of these counts and no result about people."
        )


def _recruitment(study: Study, people: ParticipantQuerySet) -> Iterator[str]:
    origins = dict(people.order_by().values_list("origin").annotate(Count("pk")))
    if live := origins.get(Origin.LIVE):
        span = people.filter(origin=Origin.LIVE).aggregate(Min("started_at"), Max("started_at"))
        days = list(dict.fromkeys(format_date(time, "j F Y") for time in span.values() if time))
        when = ("", " on {}", " between {} and {}")[len(days)].format(*days)
        used = study.protocols.filter(pk__in=people.filter(origin=Origin.LIVE).values("protocol"))
        sources = (recruiter_of(one.instrument).source for one in used.order_by("version"))
        source = listed(dict.fromkeys(sources))
        yield f"We recruited {counted(live, 'participant')} through {source}{when}."
    if imported := origins.get(Origin.IMPORTED):
        yield f"We imported the answers of {counted(imported, 'participant')}, collected elsewhere."
    if simulated := origins.get(Origin.SIMULATED):
        yield (
            f"No person has taken part. What follows describes "
            f"{counted(simulated, 'simulated participant')}, and is not evidence about people."
        )


def _attrition(flow: Flow, policy: ScreeningPolicy) -> Iterator[str]:
    def clauses(deeds: dict[str, str]) -> list[str]:
        return [f"{flow.left_out[r]:,} {deed}" for r, deed in deeds.items() if flow.left_out[r]]

    ways_out = {
        "screened_out": "did not meet the eligibility criteria",
        "withdrawn": "withdrew and had their answers erased",
        "consent_revoked": "revoked their consent",
        "unfinished": "did not finish",
    }
    if gone := clauses(ways_out):
        yield f"Of the {flow.started:,}, {listed(gone)}."
    allowed = policy.max_failed_checks
    checks = f"more than {counted(allowed, 'attention check')}" if allowed else "an attention check"
    also = f" ({flow.also_too_fast:,} of them also too fast)" if flow.also_too_fast else ""
    grounds = {
        "failed_checks": f"for failing {checks}{also}",
        "too_fast": f"for finishing in under {policy.min_minutes or 0:g} minutes",
        "flagged": f"for {' or '.join(map(_flagged_for, policy.exclude_flags))}",
        "by_hand": "by a researcher’s decision",
    }
    excluded = clauses(grounds)
    yield f"We excluded {listed(excluded)}." if excluded else "We excluded no finisher."
    if flow.included_by_hand:
        yield f"We kept {flow.included_by_hand:,} whom the screening rules would have left out."


def _flagged_for(key: str) -> str:
    if key == "faster_than_reading":
        return f"finishing faster than the study’s words can be read at {FASTEST_READING} a minute"
    return f"the flag “{FLAGS[key].lower()}”"


def _erasures(study: Study) -> Iterator[str]:
    if erased := study.erased_count:
        yield f"These counts leave out {counted(erased, 'participant')} whose record was erased."


def _task(study: Study, people: ParticipantQuerySet) -> Iterator[str]:
    instrument = study.protocol.instrument
    answers = [*_judgments(study, people), *_comparisons(people)]
    if not (answers or (instrument.background_questions and people.exists())):
        yield "No judgment is included in the analysis."
        return
    yield from answers or [f"We analysed the answers of {counted(people.count(), 'participant')}."]
    for block in blocks_of(instrument):
        yield from block.methods(instrument)
    yield from describe_questions(instrument)
    if answers and people.filter(origin=Origin.LIVE).exists():
        checks = len(instrument.attention_checks)
        if asked := instrument.comparisons:
            checks += asked.checks * (bool(asked.triplets) + bool(asked.pairs))
        among = f", with {counted(checks, 'attention check')} among them" if checks else ""
        yield f"Online, each saw the cases in a random order{among}."
    sizes = people.exclude(condition="").values_list("condition").annotate(Count("pk"))
    labels = {arm.key: arm.label for arm in instrument.conditions}
    if arms := [f"{size:,} in “{labels.get(key, key)}”" for key, size in sorted(sizes)]:
        yield f"By condition, there were {listed(arms)}."


def _judgments(study: Study, people: ParticipantQuerySet) -> Iterator[str]:
    judgments = Judgment.objects.filter(participant__in=people).order_by()
    firsts = judgments.filter(Q(showing=1) | Q(task__isnull=False))
    if not (
        each := [count for _, count in firsts.values_list("participant").annotate(Count("pk"))]
    ):
        return
    span = _span(f"{n:,}" for n in (min(each), max(each)))
    instrument = study.protocol.instrument
    factorial = instrument.factorial if instrument.draws_profiles else None
    yield (
        f"The {counted(people.count(), 'included participant')} gave "
        f"{counted(sum(each), 'judgment')} ({span} each) "
        f"of {counted(firsts.values('case').distinct().count(), 'case')}, "
        f"from a set of {factorial.size if factorial else study.case_set.size:,}."
    )
    if repeats := judgments.filter(showing__gt=1, task=None).count():
        yield f"They also gave {counted(repeats, 'repeat judgment')} of cases already seen."


def _comparisons(people: ParticipantQuerySet) -> Iterator[str]:
    counts = Comparison.objects.filter(participant__in=people).aggregate(
        triplet=Count("pk", filter=Q(answers__has_key=CHOSEN)),
        odd=Count("pk", filter=Q(answers__has_key=ODD)),
        pair=Count("pk", filter=Q(anchor=None)),
        adaptive=Count("pk", filter=Q(selection="adaptive")),
        repeats=Count("pk", filter=Q(showing__gt=1)),
    )
    nouns = {"triplet": "triplet", "pair": "pair", "odd": "odd-one-out question"}
    if kinds := [counted(counts[kind], noun) for kind, noun in nouns.items() if counts[kind]]:
        repeats = f", {counts['repeats']:,} of them as repeats" if counts["repeats"] else ""
        who = counted(people.count(), "included participant")
        yield f"The {who} answered {listed(kinds)}{repeats}."
    if adaptive := counts["adaptive"]:
        yield f"We chose {adaptive:,} triplets from earlier answers, and drew the rest at random."


def _pay(study: Study) -> Iterator[str]:
    def money(*amounts: float) -> str:
        return _span(format_money(round(amount), currency_of(study)) for amount in amounts)

    owed = study.ledger.values_list("amount", flat=True)
    kinds = ("base", "bonus", "screen_out", "adjustment")
    bases, bonuses, screen_outs, adjustments = (list(owed.filter(kind=kind)) for kind in kinds)
    if any(bases):
        yield f"Everyone who finished online earned a base fee of {money(min(bases), max(bases))}."
    if any(bonuses):
        spread = f" (range {money(min(bonuses), max(bonuses))})" if len(set(bonuses)) > 1 else ""
        mean = money(statistics.fmean(bonuses))
        terms = study.protocol.instrument.pay
        grounds = ["correct decisions"] if terms.bonus_per_right or not terms.brier_bonus else []
        if terms.brier_bonus:
            grounds.append("accurate probabilities, by the Brier score,")
        yield f"Their bonus for {listed(grounds)} averaged {mean}{spread}."
    if screen_outs:
        yield f"Those who were screened out earned {money(min(screen_outs), max(screen_outs))}."
    if sum(adjustments):
        yield f"Adjustments to pay came to {money(sum(adjustments))} in all."


def _span(ends: Iterable[str]) -> str:
    return " to ".join(dict.fromkeys(ends))
