"""What is stored with an answer about the page it was given on, by its name in exports."""

from survey.rules.instrument import Instrument

ADVICE = "shown_advice"  # on the scale of the answers
CHOICE_VERSION = "choice_version"  # of the table that an adaptive triplet came from
ROW_ORDER = "row_order"
ROW_SEPARATOR = "; "


def level_name(attribute: str) -> str:
    return f"drawn_{attribute}"


def shown_names(instrument: Instrument) -> list[str]:
    drawn = instrument.factorial.by_name if instrument.factorial else ()
    return [
        *map(level_name, drawn),
        *[ROW_ORDER] * (instrument.layout == "table"),
        *[ADVICE] * instrument.has_advice,
    ]
