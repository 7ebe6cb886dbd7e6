"""The docs' examples run or parse, their links lead somewhere, and the README lists every page."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from django.core.management import get_commands, load_command_class

from analysis.jobs.kinds import find_kind

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
# Its examples need a server, and tests/likewise/api runs them against one.
NEEDS_SERVER = ROOT / "docs" / "api.md"
RUN_EACH = """
import os, runpy, sys
for script in sys.argv[1:]:
    os.chdir(os.path.dirname(script))
    runpy.run_path(script, run_name="__main__")
assert "django" not in sys.modules
"""


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def links(page):
    prose = re.sub(r"`[^`\n]+`", "code", page.read_text())  # which may show how a link is written
    return re.findall(r"\]\((?!https?:)([^)]+)\)", prose)


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.slow
def test_the_examples_run_without_django(tmp_path):
    """In one process, which imports the libraries once. Each page has its own names and folder."""
    scripts = []
    for number, page in enumerate(one for one in PAGES if examples(one) and one != NEEDS_SERVER):
        (folder := tmp_path / str(number)).mkdir()
        scripts.append(folder / f"examples of {page.name}")
        scripts[-1].write_text("\n".join(examples(page)))
    assert scripts
    finished = subprocess.run(
        [sys.executable, "-c", RUN_EACH, *scripts], cwd=tmp_path, capture_output=True, text=True
    )
    assert finished.returncode == 0, finished.stderr


def commands(page):
    """The arguments of each `likewise` command in the page's blocks of shell."""
    blocks = re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    lines = "".join(blocks).replace("\\\n", " ")
    found = re.findall(r"(?m)^[^#\n]*?\blikewise ([a-z][^|>)\n]*)", lines)
    return [shlex.split(line, comments=True) for line in found]


def test_every_command_has_the_options_and_settings_that_it_is_given():
    shown = [command for page in PAGES for command in commands(page)]
    assert len(shown) > 50
    for name, *arguments in shown:
        parser = load_command_class(get_commands()[name], name).create_parser("likewise", name)
        options = parser.parse_args(arguments)
        if name == "analyze":
            settings = re.findall(r"--set[ =](\w+)=", " ".join(arguments))
            assert set(settings) <= set(find_kind(options.kind).form.base_fields), arguments


def test_every_link_leads_somewhere():
    broken = []
    for page in PAGES:
        for link in links(page):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((page.name, link))
    assert broken == []


def test_the_readme_lists_every_page():
    indexes = [page for page in PAGES if page.name == "README.md"]
    listed = {index.parent / link.partition("#")[0] for index in indexes for link in links(index)}
    assert [page.name for page in PAGES[1:] if page not in listed] == []


def test_compose_passes_every_documented_variable():
    table = (ROOT / "docs/deployment.md").read_text().partition("## Environment variables")[2]
    documented = set(re.findall(r"`([A-Z_]+)`", "".join(re.findall(r"(?m)^\|[^|]+", table))))
    services = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
    set_for_the_user = {"LIKEWISE_HOME", "DATABASE_URL", "REDIS_URL", "POSTGRES_PASSWORD"}

    assert documented > set_for_the_user
    for service in ("migrate", "web", "worker"):
        for name in documented - set_for_the_user:
            assert services[service]["environment"][name].startswith(f"${{{name}:")
