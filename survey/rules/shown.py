"""What is stored with an answer about the page it was given on, by its name in exports."""

from survey.rules.instrument import Instrument

ADVICE = "shown_advice"  # on the scale of the answers
CHOICE_VERSION = "choice_version"  # of the table that an adaptive triplet came from
ROW_ORDER = "row_order"
ROW_SEPARATOR = "; "


def level_name(attribute: str) -> str:
    return f"drawn_{attribute}"


def shown_names(instrument: Instrument) -> list[str]:
    drawn = instrument.factorial.columns if instrument.factorial else ()
    names = [level_name(column.name) for column in drawn]
    if instrument.layout == "table":
        names.append(ROW_ORDER)
    if instrument.has_advice:
        names.append(ADVICE)
    return names
