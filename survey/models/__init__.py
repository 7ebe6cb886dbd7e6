from survey.models.answer import Answer, Comparison, Judgment, PageAnswer
from survey.models.asking import ModelRequest, ModelRun, ModelServer
from survey.models.case import Case, CaseSet, Picture
from survey.models.imports import Import, ImportChange
from survey.models.ledger import LedgerEntry, PayoutBatch, Restoration, Transfer
from survey.models.participant import (
    Identity,
    Origin,
    Override,
    PageOrder,
    Participant,
    Progress,
    Status,
    Tally,
    Trace,
)
from survey.models.protocol import Protocol
from survey.models.researcher import Researcher
from survey.models.study import Activity, Membership, Role, Study
from survey.models.vectors import Vector, VectorSet

__all__ = [
    "Activity",
    "Answer",
    "Case",
    "CaseSet",
    "Comparison",
    "Identity",
    "Import",
    "ImportChange",
    "Judgment",
    "LedgerEntry",
    "Membership",
    "ModelRequest",
    "ModelRun",
    "ModelServer",
    "Origin",
    "Override",
    "PageAnswer",
    "PageOrder",
    "Participant",
    "PayoutBatch",
    "Picture",
    "Progress",
    "Protocol",
    "Researcher",
    "Restoration",
    "Role",
    "Status",
    "Study",
    "Tally",
    "Trace",
    "Transfer",
    "Vector",
    "VectorSet",
]
