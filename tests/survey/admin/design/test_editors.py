import pytest

from survey.blocks.texts import render_text
from survey.rules.checklist.texts import TEXT_PLACEHOLDERS
from survey.rules.wording import Wording
from tests.support.design import address, instrument_of, stored, submit, told
from tests.support.participants import IDS, take_part

PARTS = ["texts", "cases", "vignette", "checks", "pay", "wording"]
SEX = 0  # its place among the columns


@pytest.mark.parametrize("fixture", ["study", "loans"])
def test_saving_any_form_untouched_changes_nothing(owner_client, request, fixture):
    study = request.getfixturevalue(fixture)
    instrument = study.protocol.instrument
    questions = (*instrument.questions, *instrument.background_questions)
    for url in [
        *(address(f"design-{part}", study) for part in PARTS),
        *(address("design-question", study, question.key) for question in questions),
        *(address("design-condition", study, arm.key) for arm in instrument.conditions),
        *(address("design-phrasing", study, place) for place in (0, 1, 2, 6, 7)),
    ]:
        assert told(submit(owner_client, url)) == ["Nothing was changed."], url


def test_a_change_to_an_answered_study_says_that_it_made_a_version(owner_client, study):
    take_part(study)
    response = submit(owner_client, address("design-texts", study), {"debrief": "One\r\n\r\nTwo"})
    assert told(response) == ["Saved the debrief. New participants get version 2."]
    assert instrument_of(study).debrief == "One\n\nTwo"
    history = owner_client.get(response.url).context["history"]
    assert [(one.version, one.takers, changed) for one, changed in history] == [
        (2, 0, ["debrief"]),
        (1, 1, []),
    ]
    assert "They affect no real case" in owner_client.get(address("design-version", study, 1)).text


def test_a_refused_change_stays_in_the_form(owner_client, study):
    typed = "My long draft {two_year_recid}"
    page = submit(owner_client, address("design-vignette", study), {"vignette": typed}).text
    assert "gives away the outcome" in page
    assert typed in page
    assert instrument_of(study) == study.protocol.instrument


def test_samples(owner_client, draft, make_study):
    def sample(**fields):
        submit(owner_client, address("design-cases", draft), fields)
        return stored(draft).protocol.case_keys

    assert len(sample(method="all")) == 300
    first = sample(method="random", size=10, seed=1)
    assert first != sample(method="random", size=10, seed=2)
    assert first == sample(method="random", size=10, seed=1)
    assert sample(method="listed", cases=" 7\r\n\r\n3\r\n7") == ["7", "3"]
    original = make_study("original", cases=12)
    assert sample(method="study", other_study="original") == original.protocol.case_keys


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"method": "random", "size": ""}, "This kind of sample needs it."),
        ({"method": "listed", "cases": "1\n999"}, "lacks these listed cases: 999"),
        ({"method": "study", "other_study": "loans"}, "draws on another case set"),
    ],
)
def test_a_sample_that_cannot_be_drawn_is_refused(owner_client, draft, loans, fields, cause):
    assert cause in submit(owner_client, address("design-cases", draft), fields).text
    assert stored(draft).protocol == draft.protocol


def test_the_live_preview_shows_real_cases_as_text_and_names_faults(owner_client, study):
    typed = {"vignette": "<b>{sex}</b> aged {age} {agee}", "turn": "3"}
    page = owner_client.post(address("design-live-preview", study), typed).text
    case = study.case_set.cases.get(key=study.protocol.case_keys[3]).values
    sex = {"Male": "man", "Female": "woman"}[case["sex"]]
    assert f"&lt;b&gt;{sex}&lt;/b&gt; aged {case['age']}" in page
    assert "uses {agee}" in page
    page = owner_client.post(address("design-live-preview", study), {"consent": "Get {base}."}).text
    assert "Get £8.50." in page


def test_the_checklist_knows_the_placeholders_that_pages_fill(study):
    text = " ".join(f"{{{name}}}" for name in TEXT_PLACEHOLDERS)
    assert "{" not in render_text(text, study.protocol)


def test_phrasing(owner_client, draft):
    url = address("design-phrasing", draft, SEX)
    submit(owner_client, url, {"values": "Male=Mann\r\n>=50 = viel", "blank": "unbekannt"})
    phrasing = instrument_of(draft).phrasing["sex"]
    assert (phrasing.values, phrasing.blank) == ({"Male": "Mann", ">=50": "viel"}, "unbekannt")
    assert "Line 2 needs the form" in submit(owner_client, url, {"values": "a = b\nc"}).text


def test_pay_and_codes(owner_client, draft):
    url = address("design-pay", draft)
    fields = {"currency": "USD", "base": "12.5", "penalty_per_wrong": "", "no_consent": " NO1 "}
    submit(owner_client, url, {**fields, "quota": 30})
    pay, codes = instrument_of(draft).pay, instrument_of(draft).codes
    assert (pay.currency, pay.base_minor, pay.bonus([True, False])) == ("USD", 1250, 10)
    assert (codes.no_consent, stored(draft).quota) == ("NO1", 30)
    assert "Give the code alone" in submit(owner_client, url, {"completed": "https://x?cc=A"}).text


def test_every_word_can_be_changed_and_reaches_participants(owner_client, client, make_study):
    study = make_study()
    unused = study.recruiter.unused_phrases
    own = {name: f"¡{standard}" for name, standard in Wording() if name not in unused}
    own |= {"language": "es", "direction": "rtl"}
    submit(owner_client, address("design-wording", study), own)
    assert instrument_of(study).wording.plain() == own
    assert "¡I agree to take part" in client.get(f"/s/{study.slug}/", IDS).text


def test_conditions_inherit_what_they_do_not_change(owner_client, draft):
    url = address("design-condition-new", draft)
    submit(owner_client, url, {"label": "Race hidden"})
    submit(owner_client, url, {"label": "Race shown", "vignette": "{race}, {age}"})
    assert [(a.key, a.vignette, a.instructions) for a in instrument_of(draft).conditions] == [
        ("race_hidden", "", ""),
        ("race_shown", "{race}, {age}", ""),
    ]
    assert "used twice" in submit(owner_client, url, {"label": "C", "key": "race_shown"}).text
    owner_client.post(address("design-condition-remove", draft, "race_hidden"))
    assert [arm.key for arm in instrument_of(draft).conditions] == ["race_shown"]
