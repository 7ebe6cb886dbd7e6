"""What is stored with an answer about the page it was given on, by its name in exports."""

from survey.rules.instrument import Instrument

ADVICE = "shown_advice"  # on the scale of the answers
CHOICE_VERSION = "choice_version"  # of the table that an adaptive triplet came from
ROW_ORDER = "row_order"
ROW_SEPARATOR = "; "

# How a language model was asked. Its other showings of a case differ from the first in these.
DRAW = "asked_draw"
ORDER = "asked_order"
AS_DESIGNED, REVERSED = "designed", "reversed"
CHANGED_COLUMN, CHANGED_TO = "changed_column", "changed_to"
OF_MODELS = (DRAW, ORDER, CHANGED_COLUMN, CHANGED_TO)


def model_key(name: str, condition: str) -> str:
    """A model is one participant in each condition that it answers."""
    return f"{name} ({condition})" if condition else name


def model_name(key: str, condition: str) -> str:
    return key.removesuffix(model_key("", condition))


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
