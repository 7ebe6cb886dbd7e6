"""What pydantic found wrong, in words for a researcher who typed it."""

from difflib import get_close_matches
from typing import Any

_PLAIN = {
    "missing": "this is needed",
    "string_type": "this must be text. Quote text that starts with {{ or [",
    "string_too_short": "this cannot be empty",
    "string_too_long": "this may have up to {max_length:,} characters",
    "too_short": "this needs at least {min_length:,}",
    "too_long": "this may have up to {max_length:,}",
    "greater_than_equal": "this must be {ge} or more",
    "less_than_equal": "this must be {le} or less",
    "greater_than": "this must be more than {gt}",
    "less_than": "this must be less than {lt}",
    "literal_error": "choose from {expected}",
    "decimal_max_places": "give up to {decimal_places} decimal places",
}
_BY_PREFIX = {
    ("int",): "give a whole number",
    ("float", "decimal", "finite"): "give a number, with a point for decimals and no other sign",
    ("bool",): "give true or false",
    ("tuple", "list"): "give a list, with a dash before each item or with square brackets",
    ("model", "dict"): "give names and values here, as in “name: value”",
}


def describe_fault(fault: Any, names: list[str]) -> str:
    """`names` are the settings that exist where an unknown one stands."""
    place = " › ".join(str(step + 1 if isinstance(step, int) else step) for step in fault["loc"])
    message = _message(fault, names)
    return f"{place}: {message}." if place else f"{message[0].upper()}{message[1:]}."


def _message(fault: Any, names: list[str]) -> str:
    kind, context = fault["type"], fault.get("ctx", {})
    if kind == "extra_forbidden":
        like = get_close_matches(str(fault["loc"][-1]).lower(), names, 1)
        known = f"Perhaps “{like[0]}” is meant" if like else f"Choose from {', '.join(names)}"
        return f"there is no such setting here{f'. {known}' if names else ''}"
    if kind == "string_pattern_mismatch":
        return _pattern(context["pattern"])
    if kind in _PLAIN:
        return _PLAIN[kind].format(**context).replace("'", "")
    by_prefix = (text for starts, text in _BY_PREFIX.items() if kind.startswith(starts))
    return next(by_prefix, fault["msg"].removeprefix("Value error, "))


def _pattern(pattern: str) -> str:
    if pattern.startswith("^[a-z][a-z0-9_]"):
        return "use lower-case letters, digits and underscores, and start with a letter"
    if pattern.startswith("^[a-z]{2,3}"):
        return "use a language’s code, such as en, de or pt-BR"
    if "A-Za-z0-9_" in pattern:
        return "use letters, digits and underscores"
    return "this has a character that cannot be used here"
