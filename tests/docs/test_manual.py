"""The manual as the application serves it."""

import re
from html import unescape
from urllib.parse import urljoin

import pytest
from django.urls import reverse

from analysis.jobs.kinds import KINDS
from analysis.jobs.launching import launch_job
from likewise.manual import help, pages, search
from survey.domain.taking_part.simulation import simulate
from tests.support.browser import accessibility_violations, overflows, sign_in
from tests.support.participants import take_part
from tests.support.routes import named_routes

# Django's own, which are no page or come before signing in.
NEED_NO_HELP = {"login", "logout", "autocomplete", "jsi18n", "view_on_site", "app_list"}
SAMPLE = """# A `sample`

## Same, again: σ?

<script>alert(1)</script> is a zebra.

## Same, again: σ?

[Up](../../README.md#manual), [here](#a-sample), [there](../two.md) and [out](https://example.org/a.md).

```python
# No heading
```

| Zebras | Count |
|---|--:|
| Stripes | 2 |
"""


def broken(client, addresses):
    """Those that lead to no page, or to no heading on it."""
    faults, responses = [], {}
    for address in addresses:
        path, _, anchor = address.partition("#")
        if path not in responses:
            response = client.get(path)
            responses[path] = response.status_code, response.getvalue()
        status, content = responses[path]
        if status != 200 or (anchor and content.count(f' id="{anchor}"'.encode()) != 1):
            faults.append(address)
    return faults


def hits(client, query):
    return [hit.address for hit in client.get("/manual/", {"q": query}).context["found"].hits]


def help_link(client, address):
    return re.findall(r'href="([^"]+)"[^>]*>Help with this page', client.get(address).text)


@pytest.fixture
def sample_manual(settings, tmp_path):
    (tmp_path / "docs/sub").mkdir(parents=True)
    (tmp_path / "README.md").write_text(
        "# Front\n\n## Manual\n\n| Topic | Pages |\n|---|---|\n"
        "| Animals | [one](docs/sub/one.md), [`two`](docs/two.md) |\n"
    )
    (tmp_path / "CHANGELOG.md").write_text("# Changelog\n")
    (tmp_path / "docs/sub/one.md").write_text(SAMPLE)
    (tmp_path / "docs/two.md").write_text("# Two\n\n## Zebras\n\nThey graze.\n")
    settings.ASSETS = tmp_path
    caches = (pages.sources, pages.read_page, pages.contents, search._index)
    for cached in caches:
        cached.cache_clear()
    yield
    for cached in caches:
        cached.cache_clear()


def test_every_page_is_served_with_no_broken_link_and_no_inline_style(client):
    addresses = set()
    for address in ["/manual/", *(page.address for page in pages.all_pages())]:
        html = client.get(address).text
        assert not re.search(r"<[^>]+ style=", html), address
        links = map(unescape, re.findall(r'<(?:a|img) [^>]*?(?:href|src)="([^"]+)"', html))
        addresses |= {urljoin(address, one) for one in links if not one.startswith("http")}
    addresses = {one for one in addresses if not one.startswith(("/admin/", "/static/"))}

    assert broken(client, addresses) == []
    assert set(pages.sources()) - addresses == set(), "nothing links to these"


def test_every_researchers_page_and_analysis_has_a_section(client):
    names = {one.name.removeprefix("admin:") for one in named_routes() if "admin:" in one.name}
    addresses = {name: help.section_for(name) for name in names - NEED_NO_HELP}

    assert [name for name, address in addresses.items() if not address] == []
    assert [key for key in help.SECTIONS if not any(one.startswith(key) for one in names)] == []
    for_kinds = [help.section_for("job", kind) for kind in KINDS]
    assert broken(client, [*map(help.section_for, help.SECTIONS), *for_kinds]) == []


def test_a_page_links_to_its_own_section(owner_client, owner, study):
    simulate(study=study, count=1)
    job = launch_job(study=study, kind="summary", user=owner)
    for address, section in {
        reverse("admin:password_change"): "glossary/#researcher",
        reverse("admin:design-question", args=["trial", "bail"]): "designing/#questions",
        reverse("admin:jobs", args=["trial"]): "analyses/",
        reverse("admin:job-launch", args=["trial", "effects"]): "analyses/effects/",
        job.get_absolute_url(): "analyses/summary/",
    }.items():
        assert help_link(owner_client, address) == [f"/manual/{section}"]


def test_only_researchers_are_led_to_it(client, owner_client, study):
    assert "/manual/" in owner_client.get("/admin/").text
    for address in (take_part(study, stop_after=1).resume_path, "/admin/login/", "/nothing/"):
        assert "/manual/" not in client.get(address).text


@pytest.mark.parametrize(
    "name", ["nothing/", "designing.md", "images/", "../pyproject.toml", "%2e%2e/README.md", "%00"]
)
def test_nothing_else_is_served(client, name):
    assert client.get(f"/manual/{name}").status_code == 404


def test_an_address_gains_its_last_slash(client):
    assert client.get("/manual/analyses/audit").url == "/manual/analyses/audit/"


def test_the_tutorials_spreadsheet_downloads(client):
    response = client.get("/manual/made-up-tenants.csv")
    assert response["Content-Disposition"] == 'attachment; filename="made-up-tenants.csv"'
    assert response.getvalue() == pages.path_of("docs/made-up-tenants.csv").read_bytes()


def test_markdown_is_shown_as_on_a_code_host(client, sample_manual):
    response = client.get("/manual/sub/one/")
    html = response.context["page"].html

    assert re.findall(r'id="(.+?)"', html) == ["a-sample", "same-again-σ", "same-again-σ-1"]
    assert re.findall(r'href="(.+?)"', html) == [
        *("/manual/about/#manual", "#a-sample", "/manual/two/", "https://example.org/a.md")
    ]
    assert '<td class="number">2</td>' in html
    assert "&lt;script&gt;" in html
    assert '<a href="/manual/sub/one/" aria-current="page">One</a>' in response.text
    assert '<a href="/manual/two/">two</a>' in response.text


def test_search_puts_a_heading_first_and_marks_the_words_in_an_excerpt(client, sample_manual):
    found = hits(client, "What is a ZEBRA?")
    assert (found[0], len(found)) == ("/manual/two/#zebras", 3)
    excerpt = "&lt;script&gt;alert(1)&lt;/script&gt; is a <mark>zebra</mark>."
    assert excerpt in client.get("/manual/", {"q": "zebras"}).text


def test_search_wants_every_word_and_says_when_it_settles_for_some(client, sample_manual):
    assert hits(client, "grazing zebra") == ["/manual/two/#zebras"]
    assert hits(client, "grazing unicorn") == ["/manual/two/#zebras"]
    assert "No section has every word" in client.get("/manual/", {"q": "grazing unicorn"}).text
    assert "Nothing in the manual matches" in client.get("/manual/", {"q": "unicorn"}).text


@pytest.mark.parametrize("query", ['"><x-nasty>', "NOT (zebra OR", "heading:* ^", "_", "\0", "?"])
def test_a_query_is_only_text(client, sample_manual, query):
    response = client.get("/manual/", {"q": query})
    assert (response.status_code, "<x-nasty" in response.text) == (200, False)
    assert f"“{query}”" in unescape(response.text)


def test_a_long_query_is_refused_with_the_limit(client, sample_manual):
    assert hits(client, "z" * 200) == []
    refused = client.get("/manual/", {"q": "z" * 201})
    assert (refused.status_code, "up to 200 characters" in refused.text) == (400, True)


@pytest.mark.slow
def test_on_a_phone_from_a_page_to_its_help_and_on_to_a_search(page, live_server, owner):
    errors = []
    page.context.on("console", lambda said: said.type == "error" and errors.append(said.text))
    page.set_viewport_size({"width": 320, "height": 640})
    sign_in(page, live_server.url, "admin")
    with page.expect_popup() as opened:
        page.get_by_role("link", name="Help with this page").click()
    manual = opened.value
    manual.set_viewport_size(page.viewport_size)
    manual.wait_for_url("**/manual/tutorial/")
    assert manual.locator("table.in-blocks").count()
    assert (accessibility_violations(manual), overflows(manual)) == ([], False)

    manual.get_by_role("searchbox").fill("brier score")
    with manual.expect_navigation():
        manual.keyboard.press("Enter")
    assert (accessibility_violations(manual), overflows(manual)) == ([], False)
    manual.get_by_role("link", name="Glossary › Brier score").click()
    assert manual.locator(":target").inner_text() == "Brier score"
    assert errors == []
