from survey.importers.judgments.layouts.long import LONG
from survey.importers.judgments.layouts.matrix import MATRIX
from survey.importers.judgments.layouts.wide import WIDE
from survey.importers.judgments.sheet import Layout, Sheet
from survey.rules.refusal import Refusal

# A file gets the first layout that recognises it. These recognise loosely, so put a new one first.
LAYOUTS = {layout.key: layout for layout in (LONG, MATRIX, WIDE)}


def layout_of(sheet: Sheet) -> Layout:
    chosen = sheet.choices.layout or (WIDE.key if sheet.choices.pattern else "")
    if sheet.holds_cases and chosen not in ("", LONG.key):
        raise Refusal(
            "Only a file with a row for each judgment can hold the cases’ columns too.",
            code="bad_layout",
            field="layout",
        )
    if not chosen and (sheet.holds_cases or sheet.export.is_log):
        return LONG
    if not chosen:
        return next((layout for layout in LAYOUTS.values() if layout.recognises(sheet)), LONG)
    if chosen not in LAYOUTS:
        raise Refusal(
            f"There is no layout “{chosen}”. Choose from {', '.join(LAYOUTS)}.",
            code="bad_layout",
            field="layout",
        )
    return LAYOUTS[chosen]
