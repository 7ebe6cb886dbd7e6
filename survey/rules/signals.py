"""Signs that a program, and not a person, gave the answers.

The page's script counts them, and only the counts are stored. A careful program can avoid them all.
"""

import re
from collections import Counter
from collections.abc import Mapping

from survey.rules.flags import Flag
from survey.rules.screening import is_known_time

COUNTS_FIELD, TRAP_FIELD = "_signals", "_comments"
WORDS = "words"  # among the stored counts: how many a finisher had to read
FASTEST_READING = 800  # words a minute
# By each flag's key, what one count of it means.
COUNTED = {
    "pasted_text": "Pasted text into a written answer",
    "untyped_text": "Text reached a written answer without being typed or spoken",
    "left_tab": "Left the tab after starting a written answer",
    "automated_browser": "The browser said that a program controlled it",
    "filled_trap": "Filled in a field that no person can see or hear",
}
_COUNT = re.compile(r"(\w+)=(\d{1,3})\b")


def signals_in(posted: Mapping[str, str]) -> Counter[str]:
    """One page's counts. Anything else that is sent is dropped."""
    sent = _COUNT.findall(posted.get(COUNTS_FIELD, "")[:500])
    counts = Counter({key: int(count) for key, count in sent if key in COUNTED})
    counts["filled_trap"] = int(bool(posted.get(TRAP_FIELD, "").strip()))
    return +counts


def check_signals(counts: Mapping[str, int], seconds: float | None) -> list[Flag]:
    """Only those that were seen, since a browser without a script sends none."""
    flags = [
        Flag(key, True, f"{what}, {'once' if counts[key] == 1 else f'{counts[key]:,} times'}.")
        for key, what in COUNTED.items()
        if counts.get(key)
    ]
    if WORDS in counts and is_known_time(seconds):
        least = counts[WORDS] / FASTEST_READING * 60
        evidence = (
            f"Took {seconds:,.0f} seconds. Reading {counts[WORDS]:,} words takes {least:,.0f}, "
            f"at {FASTEST_READING} a minute."
        )
        flags.insert(0, Flag("faster_than_reading", seconds < least, evidence))
    return flags
