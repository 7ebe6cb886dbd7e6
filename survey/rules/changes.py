"""Saying in words how two definitions differ, for the log and the version history."""

from collections.abc import Callable, Iterator

from survey.rules.definition import StudyDefinition
from survey.rules.factorial import rules_within
from survey.rules.instrument import Condition, Instrument
from survey.rules.prose import counted, listed
from survey.rules.schema import Schema

_NAMES = {
    "case_set": "case set",
    "screening": "exclusion thresholds",
    "questions": "questions about the cases",
    "questions_before": "questions before the cases",
    "questions_after": "questions after the cases",
    "cases_each": "number of cases each",
    "expected_minutes": "expected time",
    "pay": "pay terms",
    "codes": "completion codes",
    "phrasing": "phrasing of values",
    "shuffle_rows": "order of the table’s rows",
    "factorial": "drawn attributes",
    "choice": "cases on each page",
    "comparisons": "pairs and triplets",
    "practice": "practice cases",
    "comprehension_screens_out": "ending for those who fail the comprehension questions",
}


def name_of(field: str) -> str:
    return _NAMES.get(field, field.replace("_", " "))


def instrument_changes(old: Instrument, new: Instrument) -> list[str]:
    return [name_of(field) for field in differing(old, new)]


def definition_changes(old: StudyDefinition, new: StudyDefinition) -> list[str]:
    own = [name_of(field) for field in differing(old, new) if field != "instrument"]
    return own + instrument_changes(old.instrument, new.instrument)


def unreached_conditions(old: Instrument, new: Instrument) -> Iterator[str]:
    """A sentence for each changed text of which some conditions have their own version."""
    texts: dict[str, Callable[[Instrument | Condition], str]] = {
        "vignette": lambda owner: owner.vignette,
        "instructions": lambda owner: owner.instructions,
        "advice": lambda owner: owner.advice.text if owner.advice else "",
    }
    for name, text_of in texts.items():
        before = {arm.key: text_of(arm) for arm in old.conditions}
        own = [
            arm for arm in new.conditions if text_of(arm) and text_of(arm) == before.get(arm.key)
        ]
        if own and text_of(old) != text_of(new):
            names = listed([f"“{arm.label}”" for arm in own])
            yield (
                f"The change to the {name} does not reach {names}, which "
                f"{'has its' if len(own) == 1 else 'have their'} own. Edit that under Conditions."
            )


def lifted_rules(old: Instrument, new: Instrument) -> Iterator[str]:
    """A sentence on the forbidden combinations that went with their levels."""
    if not (old.factorial and new.factorial):
        return
    rules, levels = old.factorial.forbidden, {a.name: a.levels for a in new.factorial.attributes}
    named = ((name, one) for rule in rules for name in rule for one in rule[name])
    if gone := {f"“{one}”": None for name, one in named if one not in levels.get(name, ())}:
        text = f"{listed(gone)} {'is' if len(gone) == 1 else 'are'} no longer in any forbidden"
        text += " combination."
        if dropped := len(rules) - len(rules_within(rules, levels)):
            text += f" That removed {counted(dropped, 'forbidden combination')}."
        yield f"{text} Check that what cannot go together is still forbidden."


def dropped_wordings(old: Instrument, new: Instrument) -> Iterator[str]:
    """A sentence on the lists of wordings that are gone, as when their levels were retyped."""
    kept = {one.name: one.by_levels for one in (new.factorial.wordings if new.factorial else ())}
    for one in old.factorial.wordings if old.factorial else ():
        if gone := [own for own in one.lists if own.levels not in kept.get(one.name, ())]:
            lists = "; ".join(f"{', '.join(own.levels)}: {', '.join(own.texts)}" for own in gone)
            yield f"“{one.title}” no longer has these wordings. {lists}."


def differing(old: Schema, new: Schema) -> list[str]:
    before, after = old.as_dict(), new.as_dict()
    return [name for name in before | after if before.get(name) != after.get(name)]
