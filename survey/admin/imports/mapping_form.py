"""An import's mapping, as suggested, to be corrected."""

import hashlib
from collections import defaultdict
from contextlib import suppress
from typing import Any, NamedTuple
from zoneinfo import available_timezones

from django import forms

from survey.importers.judgments.cells import answer_readers
from survey.importers.judgments.choices import Choices
from survey.importers.judgments.layouts.registry import LAYOUTS
from survey.importers.judgments.upload import Mapped
from survey.importers.reader import examples

# Django takes a thousand fields in one request.
MAX_SOURCES = 200
MAX_CODES = 400
MAX_CODES_EACH = 30
NO_ANSWER = "-"
DATE_ORDERS = [("", "As the file shows"), ("dmy", "Day first"), ("mdy", "Month first")]


class Row(NamedTuple):
    name: str
    about: str
    field: forms.BoundField


class MappingForm(forms.Form):
    layout = forms.ChoiceField(choices=[(key, layout.title) for key, layout in LAYOUTS.items()])
    pattern = forms.CharField(
        label="Pattern of the headers",
        required=False,
        max_length=200,
        help_text="For the wide layout: Defendant_{case}_{question}, or {loop}_{question}.",
    )
    time_zone = forms.ChoiceField(required=False, help_text="For times that state none.")
    date_order = forms.ChoiceField(label="Order of dates", choices=DATE_ORDERS, required=False)

    def __init__(self, data: Any, *, mapped: Mapped) -> None:
        _, layout, found = mapped.files[0]
        self.choices = mapped.choices
        initial = {**self.choices.plain(), "layout": layout.key, "pattern": found.pattern}
        super().__init__(data, initial=initial)
        zones = [("", "UTC"), *((zone, zone) for zone in sorted(available_timezones() - {"UTC"}))]
        self.fields["time_zone"].choices = zones  # type: ignore[attr-defined]
        self.sources: list[Row] = []
        self.codes: dict[str, list[Row]] = {}
        self._add_sources(mapped)
        self._add_codes(mapped)

    def chosen(self) -> Choices:
        """The corrected choices. Another layout or pattern starts the mapping afresh."""
        cleaned, changed = self.cleaned_data, set(self.changed_data)
        choices = self.choices.changed(
            time_zone=cleaned["time_zone"], date_order=cleaned["date_order"]
        )
        if changed & {"layout", "pattern"}:
            pattern = cleaned["pattern"]
            return choices.changed(layout=cleaned["layout"], pattern=pattern, renames={}, codes={})
        renames = {
            row.name: cleaned[row.field.name] for row in self.sources if row.field.name in changed
        }
        codes = defaultdict(dict, choices.codes)
        for question, rows in self.codes.items():
            if changed & {row.field.name for row in rows}:
                meanings = ((row.name, cleaned[row.field.name]) for row in rows)
                codes[question] = {c: "" if key == NO_ANSWER else key for c, key in meanings if key}
        return choices.changed(renames=choices.renames | renames, codes=codes)

    def _add_sources(self, mapped: Mapped) -> None:
        named = {source.name: (sheet, source) for sheet, source in mapped.sources()}
        in_order = sorted(named.values(), key=lambda pair: not pair[1].target)
        for sheet, source in in_order[:MAX_SOURCES]:
            options = [("", "Leave out"), *source.offered.items()]
            field = self._select(
                f"column:{source.name}", f"Import {source.name} as", options, source.target
            )
            many = f" ({len(source.columns):,} columns)" if len(source.columns) > 1 else ""
            shown = examples(sheet.table.columns[source.columns[0]])
            self.sources.append(Row(source.name, f"{shown[:60]}{many}", field))

    def _add_codes(self, mapped: Mapped) -> None:
        readers, counted = answer_readers(mapped.files[0].sheet), mapped.answer_cells()
        for key, counts in counted.items():
            if len(counts) > min(MAX_CODES_EACH, MAX_CODES / len(counted)):
                continue  # surely not answers, and the refusal shows some
            read = readers[key]
            labels = {option.key: option.label for option in read.question.options}
            options = [("", "Unknown"), *labels.items(), (NO_ANSWER, "No answer")]
            meanings = dict.fromkeys(sorted(counts), "")
            for cell in meanings:
                with suppress(ValueError):
                    meanings[cell] = read(cell) or NO_ANSWER
            order = [value for value, _ in options]
            self.codes[key] = [
                Row(
                    cell,
                    f"{counts[cell]:,}",
                    self._select(
                        f"code:{key}:{cell}", f"In {key}, {cell} means", options, meanings[cell]
                    ),
                )
                for cell in sorted(meanings, key=lambda cell: order.index(meanings[cell]))
            ]

    def _select(
        self, about: str, label: str, options: list[tuple[str, str]], initial: str
    ) -> forms.BoundField:
        # Named by content, so that a stale page cannot map one column as another.
        name = f"f{hashlib.sha256(about.encode()).hexdigest()[:12]}"
        widget = forms.Select({"aria-label": label})
        self.fields[name] = forms.ChoiceField(
            label=label, choices=options, initial=initial, required=False, widget=widget
        )
        return self[name]
