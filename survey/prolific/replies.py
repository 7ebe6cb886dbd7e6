"""What is kept of Prolific's replies. All else, such as a participant's address, is dropped."""

import re
from datetime import UTC, datetime
from typing import Annotated, Any, Generic, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, model_validator

# Ids go into addresses and bonus lines.
ID = r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}"

Id = Annotated[str, Field(pattern=f"^{ID}$")]
Whole = Annotated[int, BeforeValidator(lambda n: round(n) if isinstance(n, float) else n)]
# In lower case, with spaces between words: "timed out".
State = Annotated[str, AfterValidator(lambda text: re.sub(r"[-_\s]+", " ", text).lower()[:30])]


def read_time(text: Any) -> datetime | None:
    """A time that cannot be read is unknown, and holds up no payment. Without a zone it is UTC."""
    try:
        time = datetime.fromisoformat(text)
    except (TypeError, ValueError):
        return None
    return time if time.tzinfo else time.replace(tzinfo=UTC)


Time = Annotated[datetime | None, BeforeValidator(read_time)]


class Reply(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _null_is_missing(cls, data: Any) -> Any:
        return {k: v for k, v in data.items() if v is not None} if isinstance(data, dict) else data


class Action(Reply):
    action: str
    fixed_screen_out_reward: Whole = 0
    slots: Whole = 0


class Code(Reply):
    code: str = ""
    actions: list[Action] = []


class Listing(Reply):
    """A study, as Prolific has it. Amounts are in minor units."""

    id: Id
    name: str = ""
    internal_name: str = ""
    status: State = "unknown"
    external_study_url: str = ""
    is_external_study_url_secure: bool = False
    completion_codes: list[Code] = []
    reward: Whole = 0
    total_available_places: Whole = 0
    estimated_completion_time: Whole = 0
    project: str = ""

    @property
    def is_draft(self) -> bool:
        return self.status == "unpublished"

    @property
    def can_recruit(self) -> bool:
        return self.status in ("scheduled", "publishing", "active", "paused")

    @property
    def has_stopped(self) -> bool:
        return self.status in ("awaiting review", "completed")

    @property
    def screen_outs(self) -> Action | None:
        actions = (action for code in self.completion_codes for action in code.actions)
        return next((action for action in actions if action.slots), None)

    @property
    def screen_out_reward(self) -> int:
        return self.screen_outs.fixed_screen_out_reward if self.screen_outs else 0


class Entry(Reply):
    """A submission, as lists give it."""

    id: Id = ""
    participant_id: Id
    status: State = "unknown"
    study_code: str = ""
    started_at: Time = None
    completed_at: Time = None
    return_requested: Time = None


class Record(Reply):
    """A submission, read by itself. Only this tells of its bonuses."""

    status: State
    bonus_payments: list[Whole] = []
    return_requested: Time = None


class Place(Reply):
    """A workspace, or a project in one."""

    id: Id
    title: str = ""
    workspace: str = ""


class Balance(Reply):
    currency_code: str = Field("", max_length=3)
    available_balance: Whole | None = None


class BulkBonus(Reply):
    id: Id
    amount: Whole | None = None
    total_amount: Whole  # with fees and tax


class Amount(Reply):
    amount: Whole = 0
    currency: str = Field(default="", max_length=3)


class Breakdown(Reply):
    rewards: Amount = Amount()
    fees: Amount = Amount()
    tax: Amount = Amount()

    @property
    def total(self) -> int:
        return self.rewards.amount + self.fees.amount + self.tax.amount


class Cost(Reply):
    rewards: Breakdown
    bonuses: Breakdown = Breakdown()

    @property
    def total(self) -> int:
        return self.rewards.total + self.bonuses.total


class SubmissionCount(Reply):
    TOTAL: Whole = 0


class Keys(Reply):
    keys: list[dict[str, Any]] = []


R = TypeVar("R", bound=Reply)


class Results(Reply, Generic[R]):
    results: list[R]
