import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from survey.rules.definition import (
    MAX_BYTES,
    read_definition_file,
    read_template,
    template_names,
    write_definition,
)
from survey.rules.instrument import Condition
from survey.rules.refusal import Refusal
from survey.rules.schema import suggest_code, suggest_key

LOANS = read_template("loans")
TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\x00"), min_size=1, max_size=60)


def read(content):
    return read_definition_file(io.BytesIO(content))


@given(TEXT)
def test_suggested_keys_are_valid_and_free(text):
    taken = []
    for _ in range(3):
        key = suggest_key(text, taken=taken, otherwise="condition")
        assert key not in taken
        taken.append(Condition(key=key, label="any").key)


@pytest.mark.parametrize("name", template_names())
def test_a_template_survives_being_written_and_read(name):
    definition = read_template(name)
    assert read(write_definition(definition).encode()) == definition


@given(TEXT | st.sampled_from(["no", "007", "null", "~", "1.50", "a: b", " x\n\n", "=1+1"]))
def test_any_text_survives_being_written_and_read(text):
    protocol = LOANS.instrument.changed(consent=text, phrasing={text: {"values": {text: text}}})
    definition = LOANS.changed(title=text, instrument=protocol)
    assert read(write_definition(definition).encode()) == definition


def test_a_file_saved_on_windows_reads_the_same():
    assert read(write_definition(LOANS).replace("\n", "\r\n").encode("utf-8-sig")) == LOANS


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("title: £".encode("cp1252"), "saved as UTF-8"),
        (b"#" * (MAX_BYTES + 1), "up to 2,000,000 characters"),
        (b"title: [", "not valid YAML"),
        (b"title: a\nprotocol: {vignete: x}", "protocol › vignete"),
    ],
    ids=["encoding", "size", "syntax", "typo"],
)
def test_a_bad_file_is_refused_with_its_cause(content, cause):
    with pytest.raises(Refusal, match=cause):
        read(content)


def test_an_options_code_keeps_the_numbers_of_its_label():
    codes = [suggest_code(label, taken=(), otherwise="1") for label in ("0", "18–24", "3 or more")]
    assert codes == ["0", "18_24", "3_or_more"]
