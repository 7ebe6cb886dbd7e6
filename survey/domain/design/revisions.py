"""Changing a study's design. An answered protocol is kept, and the change is a new version."""

from collections.abc import Sequence

from survey.domain.access import log_activity, require_role
from survey.domain.design.advice import with_model_scores
from survey.domain.design.lifecycle import unchanged
from survey.domain.design.profiles import drop_unused_profiles, profile_set_for
from survey.domain.design.readiness import case_values, require_ready
from survey.domain.design.starting import case_set_for
from survey.domain.design.studies import add_protocol, definition_of
from survey.domain.design.versions import answered_protocols, binding_protocol
from survey.domain.fieldwork.erasure import remove_simulated, simulated_participants
from survey.domain.fieldwork.flagging import flag_for_screening
from survey.models import CaseSet, Protocol, Researcher, Role, Study
from survey.models.participant import IS_MODEL, IS_PERSON, IS_PREVIEW
from survey.rules.changes import definition_changes
from survey.rules.definition import StudyDefinition
from survey.rules.fitting import require_phrased_columns
from survey.rules.instrument import Instrument
from survey.rules.meaning import Change, changes_of_meaning
from survey.rules.recruiters import recruiter_of
from survey.rules.refusal import Refusal


class WouldRescore(Refusal):
    """The change can be saved, once its owner says that earlier answers are to be rescored."""


def changes_since(answered: Protocol, instrument: Instrument) -> list[Change]:
    """What `instrument` does to the meaning of that version's answers, on its own cases."""
    case_set, is_rephrased = answered.case_set, instrument.phrasing != answered.instrument.phrasing
    cases = case_values(case_set, answered.case_keys) if is_rephrased else ()
    return changes_of_meaning(answered.instrument, instrument, case_set.columns, cases)


def revise_study(
    *, study: Study, user: Researcher, definition: StudyDefinition, may_rescore: bool = False
) -> list[str]:
    """Make `definition` the study's own, and return the names of the parts that changed.

    Simulated participants never stand in the way: they go if their answers would no longer fit.
    """
    require_role(study=study, user=user, role=Role.OWNER)
    current, case_set = definition_of(study), _case_set_for(study, definition, user)
    if case_set and not case_set.is_drawn:
        instrument = with_model_scores(definition.instrument, case_set, user)
        definition = definition.changed(case_set=case_set.name, instrument=instrument)
    columns = case_set.columns if case_set else ()
    require_phrased_columns(definition.instrument, columns, excused=current.instrument.phrasing)
    changes = definition_changes(current, definition)
    if case_set and case_set != study.case_set and case_set.name == study.case_set.name:
        changes.insert(0, "case set")
    if not changes:
        return []

    is_new_protocol = case_set != study.case_set or definition.instrument != current.instrument
    if is_new_protocol and study.state == Study.State.OPEN:
        otherwise = "The study is open, so it must still pass the checklist. Nothing was saved."
        require_ready(definition=definition, case_set=case_set, otherwise=otherwise)

    if definition.screening != current.screening:
        flag_for_screening(study, definition.screening)
    text = f"Changed the {', '.join(changes)}"
    if definition.quota != current.quota:
        text += f" (quota: {current.quota or 'none'} to {definition.quota or 'none'})"
    with unchanged(study):
        if is_new_protocol:
            _make_way(study, definition.instrument, case_set, user)
            if not may_rescore:
                _require_same_scoring(study, definition.instrument)
            _replace_protocol(study, definition.instrument, case_set, user)
            text += f" in version {study.protocol.version}"
        # Only what differs is written, so a colleague's change to the rest is not undone.
        settings = {
            "title": definition.title,
            "quota": definition.quota,
            "screening": definition.screening.plain(),
        }
        differing = [name for name, value in settings.items() if getattr(study, name) != value]
        for name in differing:
            setattr(study, name, settings[name])
        study.save(update_fields=[*differing, "case_set"])
        log_activity(study=study, actor=user, text=f"{text}.")
        drop_unused_profiles()
    return changes


def _case_set_for(study: Study, definition: StudyDefinition, user: Researcher) -> CaseSet | None:
    """None where it needs a new one, for profiles with other attributes than before."""
    instrument, own = definition.instrument, study.case_set
    if definition.case_set in ("", own.name) and not (instrument.draws_profiles or own.is_drawn):
        return own
    if case_set := case_set_for(definition=definition, name=definition.case_set, user=user):
        return case_set
    assert instrument.factorial
    drawn = {one.name for one in instrument.factorial.columns}
    return own if own.is_drawn and drawn == {one.name for one in own.columns} else None


def _make_way(
    study: Study, instrument: Instrument, case_set: CaseSet | None, user: Researcher
) -> None:
    """Refuse a change that real answers would not fit, and clear simulated ones that would not."""

    def misfits(answered: Sequence[Protocol]) -> list[str]:
        faults = _breaks(answered, instrument)
        if answered and case_set != study.case_set and not study.case_set.is_drawn:
            faults.append(f"The case set must stay “{study.case_set.name}”.")
        return faults

    if faults := misfits(list(answered_protocols(study, IS_PERSON))):
        raise Refusal(
            "This study has answers, which must stay readable.",
            *faults,
            "To make this change, start a new study from a copy of this one.",
            code="has_answers",
            field="definition",
        )
    if faults := misfits(list(answered_protocols(study, IS_MODEL))):
        raise Refusal(
            "A language model has answered this study, and its answers must stay readable.",
            *faults,
            "To make this change, erase the model on the Participants tab, or copy the study.",
            code="has_answers",
            field="definition",
        )
    # One recruiter's ids would be taken for another's, and paid there.
    chosen = recruiter_of(instrument)
    if chosen.has_ids and (held := study.recruiter_in_use) and held.name != chosen.name:
        raise Refusal(
            f"The study already recruits through {held.source}. "
            f"To use {chosen.source}, start a new study from a copy of this one."
        )
    # The ledger outlives erased participants, and with it the currency.
    currency = study.protocol.instrument.pay.currency
    if instrument.pay.currency != currency and study.ledger.exists():
        raise Refusal(
            f"The currency must stay {currency}, since pay has been recorded in it.",
            code="has_answers",
            field="definition",
        )
    if misfits(list(answered_protocols(study))[-1:]):
        if simulated_participants(study).have_many_judgments():
            raise Refusal(
                "This change does not fit the simulated participants’ answers, which are many. "
                "Remove them on the study’s overview first.",
                code="many_simulated",
            )
        remove_simulated(study=study, user=user)


def _breaks(answered: Sequence[Protocol], instrument: Instrument) -> list[str]:
    """Against every version, or two steps could make a change that one may not.

    What the last of them already does to the others is past mending, and stops no other change.
    """
    faults: dict[str, None] = {}
    for protocol in answered:
        changes = changes_since(protocol, instrument)
        if broken := [change for change in changes if change.effect == "breaks"]:
            past = changes_since(protocol, answered[-1].instrument)
            faults |= {change.text: None for change in broken if change not in past}
    return list(faults)


def _require_same_scoring(study: Study, instrument: Instrument) -> None:
    """A question that nobody has answered yet is free to change, and so is a change back."""
    if (answered := binding_protocol(study)) is None:
        return
    now, since = (changes_since(one, instrument) for one in (study.protocol, answered))
    if texts := [one.text for one in now if one.effect == "rescores" and one in since]:
        raise WouldRescore(
            " ".join(["Nothing was saved, since earlier answers would be rescored.", *texts]),
            "Confirm that below only if the design was wrong from the start. To ask something "
            "else, add a new question.",
            code="would_rescore",
            field="may_rescore",
        )


def _replace_protocol(
    study: Study, instrument: Instrument, case_set: CaseSet | None, user: Researcher
) -> None:
    if instrument.factorial and instrument.draws_profiles:
        case_set = profile_set_for(instrument.factorial, slug=study.slug, owner=user, own=case_set)
    assert case_set
    latest, answered = study.protocol, answered_protocols(study).last()
    version = latest.version + (answered == latest)
    if answered != latest:
        latest.participants.filter(IS_PREVIEW).delete()
        latest.delete()
    if case_set != study.case_set:
        # Versions that only a rehearsal had answered list cases of the old set.
        study.participants.filter(IS_PREVIEW).delete()
        study.protocols.all().delete()
        study.case_set = case_set
    add_protocol(study=study, instrument=instrument, version=version)
