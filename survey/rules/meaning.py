"""What a new version of an instrument does to the meaning of the answers to an earlier one."""

import operator
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple, TypeVar

from survey.rules.changes import differing, name_of
from survey.rules.columns import CaseValues, Column, Value, as_text
from survey.rules.comparisons import Comparisons
from survey.rules.display import columns_of
from survey.rules.instrument import Condition, Instrument
from survey.rules.phrasing import UNPHRASED
from survey.rules.questions import Option, Question
from survey.rules.sections import SECTIONS

Key = TypeVar("Key", bound=Hashable)

TIMINGS = {"first": "before any answer", "between": "between two answers", "never": "withheld"}

# These decide who takes part, how much they do and how it ends, and no answer depends on them.
WITHOUT_BEARING = frozenset(
    {"heading", "institution", "consent", "debrief", "recruiter", "expected_minutes", "codes"}
    | {"sample", "cases_each", "repeated_cases", "attention_checks", "comprehension_screens_out"}
)
# These are compared part by part. A change to any other field alters what people were shown.
COMPARED_IN_PARTS = frozenset(
    {"questions", "screening_questions", "questions_before", "questions_after"}
    | {"comprehension_questions", "comparisons", "factorial", "phrasing", "wording", "pay"}
    | {"conditions", "vignette", "instructions", "advice", "feedback", "choice"}
)


class Change(NamedTuple):
    """One difference between two versions, and what it does to the earlier one's answers.

    `breaks`: they would be lost, or read as something that nobody said. It is refused.
    `rescores`: they are marked by other roles or right answers. That is how wrong ones are mended,
    so it is saved once an owner says that they mean it.
    `alters`: later people are shown or asked something else, and their answers are pooled.
    """

    effect: Literal["breaks", "rescores", "alters"]
    text: str


def changes_of_meaning(
    answered: Instrument,
    revised: Instrument,
    columns: Sequence[Column] = (),
    cases: Sequence[CaseValues] = (),
) -> list[Change]:
    """Empty if answers to the two versions mean the same.

    Without the real `columns` and `cases`, only those values are compared that the instruments
    name themselves.
    """
    changes = [
        *_of_pay(answered, revised),
        *_of_conditions(answered, revised),
        *_of_draws(answered, revised),
        *_of_choice(answered, revised),
        *_of_wordings(answered, revised),
        *_of_values(answered, revised, cases),
        *_of_headings(answered, revised, columns),
        *_of_questions(answered.questions, revised.questions),
        *_of_questions(answered.background_questions, revised.background_questions),
        *_of_questions(answered.case_parts, revised.case_parts),
        *_of_questions(answered.background_parts, revised.background_parts),
        *_of_comprehension(answered, revised),
        *_of_comparisons(answered, revised),
    ]
    aside = {key for key, section in SECTIONS.items() if not section.bears_on_answers}
    for name in differing(answered, revised):
        if name not in WITHOUT_BEARING | COMPARED_IN_PARTS | aside:
            changes.append(Change("alters", f"The {name_of(name)} changed."))
    return list(dict.fromkeys(changes))


def _of_pay(answered: Instrument, revised: Instrument) -> Iterator[Change]:
    old, new = answered.pay, revised.pay
    if new.currency != old.currency:
        yield Change(
            "breaks", f"The currency must stay {old.currency}, since a study has only one."
        )
    if set(differing(old, new)) - {"currency", "base", "screen_out"}:
        yield Change("alters", "The bonus that an answer can earn changed.")


def _of_conditions(answered: Instrument, revised: Instrument) -> Iterator[Change]:
    for one in answered.conditions:
        if not revised.condition(one.key):
            text = f"The condition “{one.label}” must stay, with its key “{one.key}”."
            yield Change("breaks", text)
    labels = _labels(revised.conditions)
    for key in _moved(_labels(answered.conditions), labels):
        yield Change("breaks", f"The name “{labels[key]}” cannot move to another condition.")

    where = {arm.key: f" in “{arm.label}”" for arm in answered.conditions} or {"": ""}
    for arm in where:
        before, after = _timing(answered, arm), _timing(revised, arm)
        # Analyses tell an answer without advice from one with it by the condition's timing.
        if before != after and (before, after) != ("never", "between"):
            text = f"The advice{where[arm]} must stay {TIMINGS[before]}."
            yield Change("breaks", f"{text} A new condition can differ.")

    then, now = ({arm: _treatment(each, arm) for arm in where} for each in (answered, revised))
    exchanged = _taken(*({arm: repr(one) for arm, one in each.items()} for each in (then, now)))
    for part in ("vignette", "instructions", "advice", "feedback"):
        old, new = ({arm: one[part] for arm, one in each.items()} for each in (then, now))
        exchanged += _moved(old, new)
        changed = [where[arm] for arm in where if old[arm] != new[arm]]
        for place in [""] if len(changed) == len(where) else changed:
            yield Change("alters", f"The {part}{place} changed.")
    for arm in exchanged:
        yield Change("breaks", f"People{where[arm]} cannot get what another condition was shown.")


def _timing(instrument: Instrument, arm: str) -> str:
    return advice.shown if (advice := instrument.advice_for(arm)) else "never"


def _treatment(instrument: Instrument, arm: str) -> dict[str, str]:
    advice = instrument.advice_for(arm)
    if advice and advice.model:  # which gains scores as the sample gains cases
        advice = advice.model_copy(update={"scores": {}})
    return {
        "vignette": instrument.vignette_for(arm),
        "instructions": instrument.instructions_for(arm),
        "advice": repr(advice),
        "feedback": instrument.feedback_for(arm),
    }


def _of_draws(answered: Instrument, revised: Instrument) -> Iterator[Change]:
    def grid(instrument: Instrument) -> tuple[object, ...] | None:
        if (factorial := instrument.factorial) is None:
            return None
        levels = {one.name: list(one.weighted.items()) for one in factorial.attributes}
        return instrument.draws_profiles, levels, factorial.forbidden

    if grid(answered) != grid(revised):
        yield Change(
            "breaks",
            "What is drawn must stay: the attributes, their levels and weights, and the forbidden "
            "combinations. How a level reads can be changed under the vignette.",
        )


def _of_choice(answered: Instrument, revised: Instrument) -> Iterator[Change]:
    """The chance of being chosen depends on how many rivals a case has."""

    def options(instrument: Instrument) -> list[str]:
        neither = [instrument.wording.neither] if instrument.offers_neither else []
        return [*instrument.headings, *neither]

    then, now = ((one.cases_per_page, one.offers_neither) for one in (answered, revised))
    if then == now:
        yield from _of_labels(options(answered), options(revised))
    else:
        text = "The number of cases on a page must stay, and so must whether none can be chosen."
        yield Change("breaks", text)


def _of_wordings(answered: Instrument, revised: Instrument) -> Iterator[Change]:
    then, now = (
        {one.name: one for one in (each.factorial.wordings if each.factorial else ())}
        for each in (answered, revised)
    )
    for name, one in (then | now).items():
        old, new = then.get(name), now.get(name)
        if not (old and new and old.attributes == new.attributes):
            text = f"“{one.title}” cannot be added, removed or made to stand for other attributes."
            yield Change("breaks", text)
        elif old.by_levels != new.by_levels:
            stood_for = {text: own.levels for own in old.lists for text in own.texts}
            for own in new.lists:
                for text in own.texts:
                    if stood_for.get(text, own.levels) != own.levels:
                        yield Change("breaks", f"“{text}” cannot move to other levels.")
            yield Change("alters", f"The wordings of “{one.title}” changed.")


def _of_values(
    answered: Instrument, revised: Instrument, cases: Sequence[CaseValues]
) -> Iterator[Change]:
    """An answer is stored with a case's values, so each must go on reading as itself."""
    drawn = answered.factorial.by_name if answered.factorial else {}
    for name in dict.fromkeys([*answered.phrasing, *revised.phrasing]):
        old, new = (each.phrasing.get(name, UNPHRASED) for each in (answered, revised))
        if old.alt != new.alt:
            yield Change("alters", f"The alternative text of “{name}” changed.")
        if set(differing(old, new)) <= {"heading", "alt"}:
            continue
        found: list[Value] = [*old.values, *new.values]
        found += (
            drawn[name].levels if name in drawn else [one[name] for one in cases if name in one]
        )
        values = {as_text(value): value for value in found}
        then, now = ({key: each.phrase(one) for key, one in values.items()} for each in (old, new))
        for key in _taken(then, now)[:1]:
            text = f"In “{name}”, “{key}” cannot read as “{now[key]}”, as another value did."
            yield Change("breaks", text)
        if then != now or not cases:
            yield Change("alters", f"How the values of “{name}” read changed.")


def _of_headings(
    answered: Instrument, revised: Instrument, columns: Sequence[Column]
) -> Iterator[Change]:
    if answered.layout == revised.layout == "table":
        shown = answered.columns_ever_shown
        then, now = (
            {
                column.name: each.heading_of(column)
                for column in columns_of(each, () if each.draws_profiles else columns)
                if column.name in shown
            }
            for each in (answered, revised)
        )
        for name in _taken(then, now):
            yield Change("breaks", f"The heading “{now[name]}” cannot move to another row.")
        yield from _reworded(then, now)


def _of_questions(before: Sequence[Question], after: Sequence[Question]) -> Iterator[Change]:
    by_key = {question.key: question for question in after}
    for old in before:
        new = by_key.get(old.key)
        if not old.parts:  # it has no answers to misread
            if new != old:
                yield Change("alters", f"The words under “{old.text}” changed.")
            continue
        if new is None:
            fault = f"must stay, with its key “{old.key}”"
        elif not (fault := _fault(old, new)):
            yield from _of_question(old, new)
            continue
        yield Change("breaks", f"The question “{old.text}” {fault}.")
    texts = {question.key: question.text for question in after}
    for key in _moved({question.key: question.text for question in before}, texts):
        yield Change("breaks", f"The words “{texts[key]}” cannot move to another question.")


def _fault(old: Question, new: Question) -> str:
    if new.type != old.type:
        return "must keep its type"
    if new.after_advice != old.after_advice:
        return f"must stay {'after' if old.after_advice else 'before'} the advice"
    if fault := old.fault_in(new):
        return fault
    labels = _labels(new.options)
    if moved := _moved(_labels(old.options), labels):
        return f"cannot move the label “{labels[moved[0]]}” to another option"
    # Nobody's try is marked again, so the same answer would pass for some and fail for others.
    kept = zip(old.options, new.options, strict=False)
    if any(then.is_right != now.is_right for then, now in kept):
        return "must keep its right answers. To mend one, replace it with a question of another key"
    # “Grant bail?” could become “Deny bail?”, and every earlier yes would be marked as a denial.
    if _is_reversed(old, new) and _words(old) != _words(new):
        return "cannot change both its words and the outcome for which an answer is right"
    return ""


def _is_reversed(old: Question, new: Question) -> bool:
    then, now = ([one.chance_of, *(o.correct_for for o in one.options)] for one in (old, new))
    return any(was and will and was != will for was, will in zip(then, now, strict=False))


def _words(question: Question) -> dict[str, str]:
    return {"": question.text, **_labels(question.options)}


def _of_question(old: Question, new: Question) -> Iterator[Change]:
    yield from _reworded(_words(old), _words(new))
    if old.marking != new.marking:
        yield Change("rescores", f"The role or the right answers of “{new.text}” changed.")
    others = set(differing(old.unmarked(), new.unmarked()))
    others -= {"text", "options", "role", "chance_of"}
    if others & {"show_if", "new_page"}:
        yield Change("alters", f"When “{new.text}” is shown changed.")
    flags = ([(one.specify, one.exclusive) for one in each.options] for each in (old, new))
    if others - {"show_if", "new_page"} or operator.ne(*flags):
        yield Change("alters", f"The answers that “{new.text}” offers or takes changed.")


def _of_comprehension(answered: Instrument, revised: Instrument) -> Iterator[Change]:
    """No analysis reads these, so one can be dropped."""
    after = revised.comprehension_questions
    kept = {question.key for question in after}
    yield from _of_questions([q for q in answered.comprehension_questions if q.key in kept], after)


def _of_comparisons(answered: Instrument, revised: Instrument) -> Iterator[Change]:
    def scale(instrument: Instrument, design: Comparisons) -> Sequence[str]:
        return design.pair_scale or (instrument.wording.alike, instrument.wording.not_alike)

    if (old := answered.comparisons) is None:
        return
    new = revised.comparisons
    if (
        new is None
        or (old.triplets and not new.triplets)
        or (old.odd_ones and not new.odd_ones)
        or (old.pairs and not (new.pairs and old.likeness == new.likeness))
    ):
        text = "The pairs and triplets must stay, and any scale of likeness must keep its points."
        yield Change("breaks", text)
        return
    if old.triplets:
        then = (old.triplet_question, answered.wording.anchor, *answered.wording.compared)
        now = (new.triplet_question, revised.wording.anchor, *revised.wording.compared)
        yield from _of_labels(then, now)
    if old.pairs:
        yield from _of_labels(
            (old.pair_question, *scale(answered, old)), (new.pair_question, *scale(revised, new))
        )


def _of_labels(before: Sequence[str], after: Sequence[str]) -> Iterator[Change]:
    """For words that are known by their place."""
    then, now = dict(enumerate(before)), dict(enumerate(after))
    for place in _taken(then, now):
        yield Change(
            "breaks", f"“{now[place]}” cannot move, since a question must keep its points."
        )
    yield from _reworded(then, now)


def _reworded(then: Mapping[Key, str], now: Mapping[Key, str]) -> Iterator[Change]:
    for key, text in then.items():
        if now.get(key, text) != text:
            yield Change("alters", f"“{text}” now reads “{now[key]}”.")


def _labels(items: Iterable[Condition | Option]) -> dict[str, str]:
    return {item.key: item.label for item in items}


def _taken(then: Mapping[Key, str], now: Mapping[Key, str]) -> list[Key]:
    """The keys that now have words which were another key's, and not their own."""
    holders = defaultdict(set)
    for key, text in then.items():
        holders[text.casefold()].add(key)
    return [key for key, text in now.items() if key not in holders.get(text.casefold(), {key})]


def _moved(then: Mapping[Key, str], now: Mapping[Key, str]) -> list[Key]:
    """The same, for words that several keys may share: only those that one has given up."""
    given_up = {
        text.casefold()
        for key, text in then.items()
        if now.get(key, text).casefold() != text.casefold()
    }
    return [key for key in _taken(then, now) if now[key].casefold() in given_up]
