"""Every table that can be exported, and who may export it."""

from collections.abc import Callable
from dataclasses import dataclass

from django.db.models import QuerySet

from survey.domain.taking_part.blocks import BLOCKS
from survey.exports.cases import cases_table
from survey.exports.codebook import codebook_of
from survey.exports.model_requests import model_requests_table
from survey.exports.participants import participants_table, recruiter_ids_table
from survey.exports.payments import credit_table, payments_table
from survey.exports.practice import practice_table
from survey.exports.table import ExportTable
from survey.models import Participant, Role, Study
from survey.models.participant import IS_REVOKED


@dataclass(frozen=True)
class Export:
    """A table that researchers of this role can ask for."""

    title: str
    description: str
    build: Callable[[Study, QuerySet[Participant]], ExportTable]
    role: Role = Role.ANALYST
    suits: Callable[[Study], bool] = lambda study: True  # whether the Data tab offers it
    lists_everyone: bool = False  # even those who revoked their consent, without their answers

    def of(self, study: Study, participants: QuerySet[Participant]) -> ExportTable:
        listed = participants if self.lists_everyone else participants.exclude(IS_REVOKED)
        return self.build(study, listed)


def _codebook_table(study: Study, participants: QuerySet[Participant]) -> ExportTable:
    others = {name: export for name, export in all_exports().items() if name != "codebook"}
    return codebook_of({name: export.of(study, participants) for name, export in others.items()})


def _has_practice(study: Study) -> bool:
    versions = (protocol.instrument for protocol in study.protocols.all())
    return any(one.practice.size or one.comprehension_questions for one in versions)


_OF_EVERY_STUDY = {
    "participants": Export(
        "Participants",
        "Progress, inclusion and its reasons, background answers and demographics.",
        participants_table,
        lists_everyone=True,
    ),
    "cases": Export("Cases", "The whole case set, with outcomes and scores.", cases_table),
    "practice": Export(
        "Practice",
        "Answers to practice cases and comprehension questions, which no analysis uses.",
        practice_table,
        suits=_has_practice,
    ),
    "model_requests": Export(
        "Prompts and replies",
        "Every request to a language model, with its reply, whether or not that was an answer.",
        model_requests_table,
        Role.OWNER,  # instructions quote the pay
        suits=lambda study: study.participants.filter(origin="model").exists(),
    ),
    "codebook": Export(
        "Codebook", "What every column means, and each option’s label.", _codebook_table
    ),
    "payments": Export(
        "Payments",
        "Each finisher’s base fee, bonus and adjustments, and what has been paid.",
        payments_table,
        Role.OWNER,
        suits=lambda study: study.pays,
        lists_everyone=True,
    ),
    "credit": Export(
        "Credit list",
        "The recruiter id of each person who finished, and what they earned. It identifies people.",
        credit_table,
        Role.OWNER,
        suits=lambda study: study.pays,
        lists_everyone=True,
    ),
    "recruiter_ids": Export(
        "Recruiter ids",
        "These identify people, and are in no table of answers. Keep them out of what you share.",
        recruiter_ids_table,
        Role.OWNER,
        suits=lambda study: study.pays or study.identities.exists(),
        lists_everyone=True,
    ),
}


def all_exports() -> dict[str, Export]:
    of_blocks = {name: one for block in BLOCKS.values() for name, one in block.exports.items()}
    return of_blocks | _OF_EVERY_STUDY


def exports_for(role: Role) -> dict[str, Export]:
    return {name: export for name, export in all_exports().items() if role.covers(export.role)}
