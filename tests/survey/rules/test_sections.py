import pytest

from survey.rules.definition import read_definition, write_definition
from survey.rules.instrument import Instrument
from survey.rules.meaning import changes_of_meaning
from survey.rules.refusal import Refusal
from survey.rules.sections import SECTIONS, Section


class Pause(Section):
    seconds: int
    note: str = ""


class Panel(Section):
    bears_on_answers = False
    secret: str


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setitem(SECTIONS, "pause", Pause)
    monkeypatch.setitem(SECTIONS, "panel", Panel)


def test_a_section_survives_the_file_and_the_database():
    definition = read_definition("title: A\nprotocol: {pause: {seconds: 5}}")
    instrument = definition.instrument

    assert (instrument.section(Pause), instrument.section(Panel)) == (Pause(seconds=5), None)
    assert write_definition(definition).endswith("protocol:\n  pause:\n    seconds: 5\n")
    assert Instrument.parse(instrument.plain()) == instrument
    assert instrument.changed(pause=None).plain() == Instrument().plain()


@pytest.mark.parametrize(
    ("protocol", "why"),
    [
        ("{pause: {seconds: soon}}", "protocol › pause › seconds: give a whole number"),
        ("{pause: {seconds: 5, nite: x}}", "protocol › pause › nite: .* Perhaps “note”"),
        ("{pouse: {}, cases_each: 0}", "(?s)cases_each.*protocol › pouse: .* Perhaps “pause”"),
    ],
)
def test_a_fault_names_its_section(protocol, why):
    with pytest.raises(Refusal, match=why):
        read_definition(f"title: A\nprotocol: {protocol}")


def test_only_a_section_that_bears_on_answers_alters_them_or_travels_with_them():
    both = Instrument().changed(pause={"seconds": 5}, panel={"secret": "x"})

    assert both.for_analysis().sections == {"pause": Pause(seconds=5)}
    assert changes_of_meaning(Instrument(), both) == [("alters", "The pause changed.")]
