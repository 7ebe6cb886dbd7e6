"""Saving a change of design, and saying what follows from it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from survey.domain.design.readiness import warnings_of
from survey.domain.design.revisions import changes_since, revise_study
from survey.domain.design.versions import binding_protocol
from survey.domain.fieldwork.erasure import simulated_participants
from survey.models import Researcher, Study
from survey.rules.changes import dropped_wordings, lifted_rules, unreached_conditions
from survey.rules.definition import StudyDefinition
from survey.rules.meaning import Change
from survey.rules.prose import counted

# What saving says after the changes of each effect that it allows.
CONSEQUENCES = {
    "alters": "Earlier answers count together with later ones. If that would mix two meanings, "
    "change it back.",
    "rescores": "New analyses read all answers, earlier ones too, by these roles and right "
    "answers, so run again any that you rely on. Those who have already started are paid on the "
    "terms they began with: if those were unfair to them, adjust their pay.",
}


class Saved(NamedTuple):
    summary: str
    warnings: list[str]


def save_design(
    *, study: Study, user: Researcher, definition: StudyDefinition, may_rescore: bool = False
) -> Saved:
    before, had_simulated = study.protocol, simulated_participants(study).exists()
    old, new = before.instrument, definition.instrument
    of_meaning, is_open = changes_since(before, new), study.state == Study.State.OPEN
    known = warnings_of(study) if is_open else []
    changes = revise_study(study=study, user=user, definition=definition, may_rescore=may_rescore)

    summary = f"Saved the {', '.join(changes)}." if changes else "Nothing was changed."
    if study.protocol.version > before.version:
        summary += f" New participants get version {study.protocol.version}."
    warnings = []
    if (dropped := len(old.attention_checks) - len(new.attention_checks)) > 0:
        warnings.append(f"That removed {counted(dropped, 'attention check')}.")
    if had_simulated and not simulated_participants(study).exists():
        warnings.append("That removed the simulated participants, who no longer fit.")
    warnings += [*unreached_conditions(old, new), *lifted_rules(old, new)]
    warnings += dropped_wordings(old, new)
    if is_open and changes:  # people get the new design at once, before anyone reads its checklist
        warnings += [warning for warning in warnings_of(study) if warning not in known]
    if binding_protocol(study):
        warnings += _consequences(of_meaning)
    return Saved(summary, warnings)


def _consequences(changes: Sequence[Change]) -> Iterator[str]:
    for effect, advice in CONSEQUENCES.items():
        if texts := [change.text for change in changes if change.effect == effect]:
            yield " ".join([*texts, advice])
