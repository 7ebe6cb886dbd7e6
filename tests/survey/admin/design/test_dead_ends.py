"""Changing a template's attributes, columns or language leaves nothing of the old in the way."""

from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from survey.domain.design.readiness import checklist_of
from survey.models import Study
from tests.support.design import address, instrument_of, revise, stored, submit, told
from tests.support.participants import take_part
from tests.support.templates import current_page, from_template


def replace_attributes(client, study, *attributes):
    emptied = ("name", "levels", "weights")
    rows = {f"attributes-{place}-{field}": "" for place in range(7) for field in emptied}
    for place, (label, levels) in enumerate(attributes):
        rows |= {f"attributes-{place}-label": label, f"attributes-{place}-levels": levels}
    return submit(client, address("design-attributes", study), rows)


def warnings(study):
    return {item.part: item.text for item in checklist_of(stored(study)) if "English" in item.text}


def test_the_conjoint_templates_attributes_can_be_typed_over(owner_client, owner):
    study = from_template("conjoint", owner, is_open=False)
    new = [("Rent", "Low\r\nHigh"), ("Age", "New\r\nOld"), ("Floor", "1\r\n2"), ("Pets", "a\nb\nc")]
    saved = replace_attributes(owner_client, study, *new)
    factorial = instrument_of(study).factorial
    assert [*factorial.by_name] == ["rent", "age", "floor", "pets"]
    assert (factorial.forbidden, factorial.size) == ((), 24)
    assert "That removed 1 forbidden combination" in told(saved)[-1]


def test_a_rule_keeps_the_levels_that_are_left(owner_client, owner):
    study = from_template("conjoint", owner, is_open=False)
    rule = {"age": ["24", "38"], "experience": ["15 years"]}
    revise(study, owner, factorial=instrument_of(study).factorial.changed(forbidden=[rule]))
    page = address("design-attributes", study)
    saved = submit(owner_client, page, {"attributes-5-levels": "24\r\n39\r\n56"})
    assert instrument_of(study).factorial.forbidden == (
        {"age": ("24",), "experience": ("15 years",)},
    )
    assert "“38” is no longer in any forbidden combination" in told(saved)[-1]


def test_phrasing_of_earlier_columns_stops_no_copy(owner_client, owner):
    phrasing = {"gap": {"blank": "?"}, "test": {"values": {"Average": "Middling"}}}
    study = from_template("conjoint", owner, is_open=False, phrasing=phrasing)
    submit(owner_client, address("design-attributes", study), {"attributes-4-levels": ""})

    new = reverse("admin:study-new")
    submit(owner_client, new, {"title": "Copy", "start": "copy", "original": "trial"})
    file = SimpleUploadedFile(
        "a.yaml", owner_client.get(address("design-download", study, 1)).content
    )
    submit(owner_client, new, {"title": "File", "start": "file", "file": file})
    for slug in ("copy", "file"):
        assert [*Study.objects.get(slug=slug).protocol.instrument.phrasing] == ["test"]


def test_a_tables_rows_can_be_translated(owner_client, owner, case_set):
    study = from_template("triplets", owner, case_set, wording={"language": "de"})
    assert "10 phrases" in warnings(study)["vignette"]
    submit(owner_client, address("design-phrasing", study, 0), {"heading": "Geschlecht"})
    table = current_page(take_part(stored(study), stop_after=1)).vignette()
    assert ">Geschlecht</th>" in table
    assert "Sex" not in table
    assert "9 phrases" in warnings(study)["vignette"]

    revise(study, owner, layout="vignette")
    saved = submit(owner_client, address("design-phrasing", study, 0))
    assert told(saved)[-1] == "Nothing was changed."


def test_a_templates_own_english_is_found_in_every_part(owner):
    study = from_template("conjoint", owner, is_open=False)
    assert warnings(study) == {}
    own = instrument_of(study)
    phrases = {name: f"{text} de" for name, text in own.wording if name != "direction"}
    wording = phrases | {"language": "de", "first_profile": "Applicant A"}
    consent = "Willkommen.\n\n" + own.consent.splitlines()[-1]
    revise(study, owner, wording=wording, consent=consent, heading="Eine Studie")
    found = warnings(study)
    assert found.keys() == {"wording", "texts", "questions", "attributes"}
    assert found["wording"].endswith("1 phrase still in English, such as “Applicant A”")
    assert "By agreeing" in found["texts"]


def test_a_condition_without_instructions_has_no_page_for_them(make_study):
    arms = [{"key": "a", "label": "A"}, {"key": "b", "label": "B", "instructions": "Be fair."}]
    study = make_study(conditions=arms, instructions=" ")
    people = [take_part(study, stop_after=0) for _ in arms]
    firsts = {person.condition: person.order.slots[0]["kind"] for person in people}
    assert firsts == {"a": "case", "b": "instructions"}
    assert any("“A” has no instructions" in item.text for item in checklist_of(study))


def grid(levels):
    attributes = [{"name": f"a{n}", "levels": [*range(levels)]} for n in range(4)]
    return {"draws": "pair", "attributes": attributes}


def test_a_design_too_large_for_its_analysis_says_so_before_and_as_it_opens(owner_client, owner):
    fits = from_template("conjoint", owner, slug="largest-that-fits", factorial=grid(49))
    assert not any("features" in item.text for item in checklist_of(fits))

    study = from_template("conjoint", owner, is_open=False, factorial=grid(50))
    assert "first read the checklist’s" in owner_client.get(address("design", study)).text
    opened = owner_client.post(address("design-state", study), {"move": "open"})
    assert "204 features, and analyses take up to 200" in told(opened)[-1]


def test_an_open_design_that_grows_too_large_says_so(owner_client, owner):
    study = from_template("conjoint", owner, factorial=grid(49))
    saved = submit(
        owner_client,
        address("design-attributes", study),
        {"attributes-0-levels": "\n".join(map(str, range(50)))},
    )
    assert "201 features" in told(saved)[-1]
