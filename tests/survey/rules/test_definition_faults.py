import pytest

from survey.rules.definition import read_definition
from survey.rules.refusal import Refusal


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("title: !!int abc", "cannot use YAML tags"),
        ("title: One\nquota: 3\ntitle: Two", "“title” is given twice"),
        ("title: &a x\ncase_set: *a", "aliases"),
        ("title: " + "[" * 5_000, "12 levels"),
        ("format_version: 2\ntitle: Later", "later release"),
        ("title: A\nprotocol: {colour: red}", "protocol › colour"),
        ("just words", "not a study definition"),
    ],
    ids=lambda value: value[:24],
)
def test_a_faulty_file_is_refused_with_its_cause(text, why):
    with pytest.raises(Refusal, match=why):
        read_definition(text)
