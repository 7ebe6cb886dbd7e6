"""What the values of a column mean, where it holds no answers: who finished, for example."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from survey.importers.doubts import Doubt, Way
from survey.importers.reader import fold, is_number, plain, quoted, some
from survey.rules.comparisons import SELECTIONS
from survey.rules.refusal import Refusal
from survey.rules.shown import AS_DESIGNED, ORDER, REVERSED

OTHERS = "*"  # as a code, it stands for every value that has none
ASKED_SINGLY = 6

# Spreadsheets and survey tools translate TRUE and FALSE.
_TRUE = "true yes y 1 wahr vrai verdadero verdadeiro vero waar sant sand tosi prawda истина"
_FALSE = "false no n 0 falsch faux falso onwaar falskt falsk usann epätosi fałsz ложь"
_TRUTHS = dict.fromkeys(_TRUE.split(), "yes") | dict.fromkeys(_FALSE.split(), "no")


@dataclass(frozen=True)
class Coding:
    field: str
    options: Mapping[str, str]  # each meaning, in words. The first is the usual one
    usual: Callable[[str], str | None]  # the meaning of a cell that needs no code

    def meanings(self, cells: Iterable[str], codes: Mapping[str, str]) -> dict[str, str]:
        """Of those cells whose meaning is known."""
        coded = {plain(code): self._option(meaning) for code, meaning in codes.items()}
        # The file has numbers of its own, so its 1 need not mean what 1 usually does.
        has_numbers = any(is_number(code) and meaning for code, meaning in coded.items())
        found = {}
        for cell in set(cells):
            usual = None if has_numbers and is_number(cell) else self.usual(cell)
            if (meaning := coded.get(plain(cell), usual or coded.get(OTHERS))) is not None:
                found[cell] = meaning
        return found

    def doubts(self, column: str, unknown: Counter[str]) -> list[Doubt]:
        if len(unknown) <= ASKED_SINGLY:
            return [self._doubt(column, cell) for cell in sorted(unknown)]
        (usual, words), (other, _), *_ = self.options.items()
        ways = [
            Way(
                f"{words} only if it is {quoted(cell)}",
                "code",
                [f"{self.field}:{cell}={usual}", f"{self.field}:{OTHERS}={other}"],
            )
            for cell, _ in unknown.most_common(3)
        ]
        question = f"What do the values of {quoted(column)} mean? They are {some(sorted(unknown))}."
        return [Doubt("unknown_value", question, ways)]

    def _doubt(self, column: str, cell: str) -> Doubt:
        ways = [
            Way(words, "code", [f"{self.field}:{cell}={meaning}"])
            for meaning, words in self.options.items()
        ]
        what = quoted(cell) if cell else "an empty cell"
        return Doubt("unknown_value", f"In {quoted(column)}, what does {what} mean?", ways)

    def _option(self, meaning: str) -> str:
        if meaning in self.options:
            return meaning
        if usual := self.usual(meaning):
            return usual
        raise Refusal(
            f"A value of {self.field} cannot mean {quoted(meaning)}. Choose from "
            f"{some(self.options)}.",
            code="unknown_option",
            field="code",
        )


def _truth(cell: str) -> str | None:
    return _TRUTHS.get(plain(cell))


def _named(field: str, options: Mapping[str, str]) -> Coding:
    keys = {fold(key): key for key in options}
    return Coding(field, options, lambda cell: keys.get(fold(cell)))


STATUSES = {"finished": "Finished", "started": "Did not finish"}
STATUSES |= {"screened_out": "Was screened out", "withdrawn": "Withdrew"}
ORIGINS = {"imported": "A person", "live": "A person who answered in Likewise"}
ORIGINS |= {"simulated": "A simulated participant", "model": "A language model"}
ORIGINS |= {"preview": "A preview, to leave out"}
CODINGS = {
    coding.field: coding
    for coding in (
        Coding("finished", {"yes": "Finished", "no": "Did not finish"}, _truth),
        Coding("included", {"yes": "Included", "no": "Left out of analyses"}, _truth),
        _named("status", STATUSES),
        _named("origin", ORIGINS),
        _named(ORDER, {AS_DESIGNED: "As in the design", REVERSED: "The other way round"}),
        _named("selection", SELECTIONS),
    )
}
