"""Pictures on participants' pages, and who can fetch them."""

import re
from html import unescape

import pytest
from django.core.files.storage import default_storage

from survey.domain.design.pictures import pictures_of, read_picture
from survey.domain.fieldwork.erasure import withdraw
from survey.models import Judgment
from tests.support.browser import accessibility_violations, overflows
from tests.support.participants import filled_in, take_part
from tests.support.pictures import import_pictures, pictured_study, swatches
from tests.support.templates import CHOSEN, current_page, from_template

PICTURE = re.compile(r'<img class="picture" src="(.*?)" alt="(.*?)" width="(\d+)" height="(\d+)">')
AHEAD = re.compile(r'<link rel="preload" as="image" href="(.*?)"')
WHO = {"key": "who", "text": "Is {photo} bright?", "type": "yes_no", "options": CHOSEN["options"]}
DRAWN = {"draws": "attributes", "attributes": [{"name": "face", "levels": [*swatches(2)]}]}


def pages(client, person):
    """The HTML of each page, down to the last."""
    html = client.get(person.resume_path).text
    while "<form" in html:
        yield html
        html = client.post(person.resume_path, filled_in(html), follow=True).text
    yield html


def addresses(html):
    return [address for address, *_ in PICTURE.findall(html)]


@pytest.mark.parametrize(
    ("changes", "count", "alt"),
    [
        ({}, 1, r"A shade \d"),
        ({"vignette": "{photo}", "questions": [WHO]}, 1, "Photo"),
        ({"vignette": "![]({photo})", "phrasing": {"photo": {"alt": "{shade}"}}}, 1, r"shade \d"),
        ({"vignette": "{photo} {shade}", "layout": "table"}, 1, "Photo"),
        ({"questions": [CHOSEN], "choice": {"among": 2}}, 2, r"A shade \d"),
        ({"questions": [], "comparisons": {"pairs": 3}}, 2, r"A shade \d"),
        ({"questions": [], "comparisons": {"triplets": 3}, "layout": "table"}, 3, "Photo"),
        ({"vignette": "![A face]({face})", "factorial": DRAWN}, 1, "A face"),
    ],
    ids=["vignette", "alone", "phrased", "table", "choice", "pairs", "triplets", "drawn"],
)
def test_each_page_shows_its_pictures_and_loads_the_next_ones(client, owner, changes, count, alt):
    person = take_part(pictured_study(owner, **changes), stop_after=0)

    instructions, *cases, ending = pages(client, person)

    assert not any("secret" in html for html in (instructions, *cases, ending))
    assert len(cases) >= 2
    for before, html in zip([instructions, *cases], cases, strict=False):
        shown = PICTURE.findall(html)
        assert len(shown) == count
        assert all(re.fullmatch(alt, own) and size == ["60", "40"] for _, own, *size in shown)
        assert AHEAD.findall(before) == list(dict.fromkeys(addresses(html)))
    assert not AHEAD.findall(cases[-1])


def test_no_pictures_are_loaded_for_a_triplet_that_is_yet_to_be_chosen(client, owner):
    triplets = {"triplets": 4, "adaptive": True, "random_share": 0.5}
    person = take_part(pictured_study(owner, questions=[], comparisons=triplets), stop_after=0)
    is_random = [slot.get("selection") == "random" for slot in person.order.slots]

    shown = list(pages(client, person))

    assert is_random.count(True) == 2
    for place, html in enumerate(shown):
        known = [addresses(shown[at]) for at in range(place + 1, len(is_random)) if is_random[at]]
        assert AHEAD.findall(html) == (known[0] if known else [])


def test_texts_show_pictures_by_name_and_advice_is_not_loaded_early(client, owner):
    example = "![An *example* & more](example.png)"
    advised = {"advice": {"text": example}, "questions": [WHO, {**CHOSEN, "after_advice": True}]}
    study = pictured_study(owner, instructions=example, debrief=example, cases_each=1, **advised)

    instructions, alone, with_advice, ending = pages(client, take_part(study, stop_after=0))

    ((address, alt, *size),) = PICTURE.findall(instructions)
    assert (unescape(alt), size) == ("An example & more", ["30", "50"])
    assert addresses(with_advice) == [*addresses(alone), address]
    assert addresses(ending) == [address]
    assert address not in alone


def test_advice_that_comes_with_its_case_is_loaded_ahead(client, owner):
    advice = {"text": "![An example](example.png)", "shown": "first"}
    person = take_part(pictured_study(owner, advice=advice, cases_each=2), stop_after=0)

    _, first, second, _ = pages(client, person)

    assert len(addresses(second)) == 2
    assert AHEAD.findall(first) == addresses(second)


def test_only_the_studys_participants_and_members_fetch_a_picture(
    client, client_of, owner, make_researcher
):
    study = pictured_study(owner)
    person = take_part(study, stop_after=1)
    picture = pictures_of(study.case_set)[current_page(person).values["photo"]]
    (address,) = addresses(client.get(person.resume_path).text)
    elsewhere, _ = import_pictures(owner, swatches(2), name="other")
    bare = {"vignette": "{picture}", "cases_each": None, "repeated_cases": 0}
    stranger = take_part(from_template("texts", owner, elsewhere, "other", **bare), stop_after=1)

    response = client.get(address)

    assert (response["Content-Type"], response.content) == ("image/jpeg", read_picture(picture))
    assert "private" in response["Cache-Control"]
    assert picture.digest[:8] not in address
    for other in (
        address.replace(person.token, stranger.token),
        address.replace(person.resume_path, stranger.resume_path),
        address.replace(picture.public_id, elsewhere.pictures.first().public_id),
    ):
        assert client.get(other).status_code == 404
    members = f"/admin/pictures/{picture.public_id}/"
    assert client_of(make_researcher("in", study, "viewer")).get(members).status_code == 200
    assert client_of(make_researcher("out")).get(members).status_code == 404
    assert client.get(members).status_code == 302
    withdraw(participant=person)
    assert client.get(address).status_code == 404


@pytest.mark.slow
def test_nothing_moves_as_a_picture_arrives_and_nobody_answers_without_it(page, live_server, owner):
    study = pictured_study(owner, size=(1200, 900))
    person, held = take_part(study, stop_after=1), []
    page.set_viewport_size({"width": 320, "height": 640})
    page.route("**/pictures/*/", lambda route: held.append(route))
    page.goto(live_server.url + person.resume_path, wait_until="domcontentloaded")
    question, notice = page.locator(".question").first, page.get_by_text("has not loaded")
    page.wait_for_function("() => document.styleSheets.length == 2")
    place = question.bounding_box()
    assert not notice.is_visible()

    page.route("**/pictures/*/", lambda route: route.abort())
    for route in held:
        route.abort()
    notice.wait_for()
    page.keyboard.type("11\n")
    page.get_by_role("button", name="Continue").click()
    assert (accessibility_violations(page), overflows(page)) == ([], False)
    assert not Judgment.objects.exists()

    page.unroute_all(behavior="ignoreErrors")
    page.get_by_role("button", name="Try again").click()
    notice.wait_for(state="hidden")
    page.evaluate("scrollTo(0, 0)")
    assert question.bounding_box() == place
    with page.expect_navigation():
        page.get_by_role("button", name="Continue").click()
    assert Judgment.objects.get().answers == {"suitability": "1", "interview": "yes"}


@pytest.mark.slow
def test_without_javascript_a_failed_picture_covers_the_questions(browser, live_server, owner):
    study = pictured_study(owner)
    address = live_server.url + take_part(study, stop_after=1).resume_path
    on_top = """button => {
        const { x, y } = button.getBoundingClientRect();
        return document.elementFromPoint(x + 9, y + 9).localName;
    }"""
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.route("**/*", lambda route: route.continue_())  # which turns the cache off
        button = page.get_by_role("button", name="Continue")
        page.goto(address)
        while button.evaluate(on_top) == "html":  # a new page ignores taps for a moment
            page.wait_for_timeout(100)
        assert button.evaluate(on_top) == "button"

        for picture in study.case_set.pictures.all():
            default_storage.delete(picture.file)
        page.reload()
        while button.evaluate(on_top) == "html":
            page.wait_for_timeout(100)
        assert button.evaluate(on_top) == "img"
        assert "reload this page" in page.inner_text(".picture-hint")
