"""Who is left out of the analysis, and why. Pay is a separate decision."""

import math
from dataclasses import dataclass
from typing import TypeGuard

from pydantic import Field, field_validator

from survey.rules.schema import Schema

# Each flag's key in a definition, and its name. No name is part of another.
FLAGS = {
    "faster_than_reading": "Faster than reading",
    "straight_lining": "Straight-lining",
    "straight_grid": "Straight line down a grid",
    "rushed_pages": "Rushed pages",
    "inconsistent_repeats": "Inconsistent repeats",
    "pasted_text": "Pasted text",
    "untyped_text": "Text without typing",
    "left_tab": "Left the tab",
    "automated_browser": "Automated browser",
    "filled_trap": "Filled trap field",
}


class ScreeningPolicy(Schema):
    """Thresholds for inclusion. None switches a rule off."""

    max_failed_checks: int | None = Field(default=0, ge=0, le=1_000)
    min_minutes: float | None = Field(default=None, ge=0, le=10_000)
    exclude_flags: tuple[str, ...] = ("faster_than_reading",)

    @field_validator("exclude_flags")
    @classmethod
    def _are_known(cls, keys: tuple[str, ...]) -> tuple[str, ...]:
        if unknown := [key for key in keys if key not in FLAGS]:
            raise ValueError(f"there is no flag “{unknown[0]}”. Choose from {', '.join(FLAGS)}")
        return tuple(key for key in FLAGS if key in keys)


@dataclass(frozen=True)
class Exclusion:
    rule: str
    reason: str
    value: float | None = None
    threshold: float | None = None


def is_known_time(seconds: float | None) -> TypeGuard[float]:
    """Release 1.0 stored a negative time where the server's clock stepped back."""
    return seconds is not None and seconds >= 0


def broken_rules(
    policy: ScreeningPolicy, *, checks_failed: int, seconds: float | None, flags: str = ""
) -> list[Exclusion]:
    """The thresholds that a finisher missed. The timing rule needs a known total time.

    `flags` holds the names of those that they raised.
    """
    broken = []
    allowed, least = policy.max_failed_checks, policy.min_minutes
    if allowed is not None and checks_failed > allowed:
        checks = "check" if checks_failed == 1 else "checks"
        reason = f"failed {checks_failed} attention {checks} ({allowed} allowed)"
        broken.append(Exclusion("failed_checks", reason, checks_failed, allowed))
    if least is not None and is_known_time(seconds) and seconds < least * 60:
        # Rounded down, so that 44.97 does not read as "45.0, under 45".
        reason = f"finished in {math.floor(seconds / 6) / 10} minutes (under {least:g})"
        broken.append(Exclusion("too_fast", reason, seconds / 60, least))
    for key in policy.exclude_flags:
        if FLAGS[key] in flags:
            broken.append(Exclusion(key, f"flagged: {FLAGS[key].lower()}"))
    return broken
