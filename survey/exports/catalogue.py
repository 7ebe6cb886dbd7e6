"""Every table that can be exported, and who may export it."""

from collections.abc import Callable
from dataclasses import dataclass

from django.db.models import QuerySet

from survey.exports.cases import cases_table
from survey.exports.codebook import codebook_of
from survey.exports.comparisons import comparisons_table
from survey.exports.judgments import judgments_table, wide_judgments_table
from survey.exports.participants import participants_table, recruiter_ids_table
from survey.exports.payments import payments_table
from survey.exports.practice import practice_table
from survey.exports.table import ExportTable
from survey.models import Participant, Role, Study


@dataclass(frozen=True)
class Export:
    title: str
    description: str
    build: Callable[[Study, QuerySet[Participant]], ExportTable]
    role: Role = Role.ANALYST


def _codebook_table(study: Study, participants: QuerySet[Participant]) -> ExportTable:
    others = (name for name in EXPORTS if name != "codebook")
    return codebook_of({name: EXPORTS[name].build(study, participants) for name in others})


EXPORTS = {
    "judgments": Export(
        "Judgments", "A row for each case that a participant judged.", judgments_table
    ),
    "judgments_wide": Export(
        "Judgments, wide",
        "A row for each participant, and a column for each case and question.",
        wide_judgments_table,
    ),
    "comparisons": Export(
        "Comparisons",
        "A row for each pair or triplet that a participant answered.",
        comparisons_table,
    ),
    "participants": Export(
        "Participants",
        "Progress, inclusion and its reasons, background answers and demographics.",
        participants_table,
    ),
    "cases": Export("Cases", "The whole case set, with outcomes and scores.", cases_table),
    "practice": Export(
        "Practice",
        "Answers to practice cases and comprehension questions, which no analysis uses.",
        practice_table,
    ),
    "codebook": Export(
        "Codebook", "What every column means, and each option’s label.", _codebook_table
    ),
    "payments": Export(
        "Payments",
        "Each finisher’s base fee, bonus and adjustments, and what has been paid.",
        payments_table,
        Role.OWNER,
    ),
    "recruiter_ids": Export(
        "Recruiter ids",
        "These identify people, and are in no other table. Keep them out of what you share.",
        recruiter_ids_table,
        Role.OWNER,
    ),
}


def exports_for(role: Role) -> dict[str, Export]:
    return {name: export for name, export in EXPORTS.items() if role.covers(export.role)}
