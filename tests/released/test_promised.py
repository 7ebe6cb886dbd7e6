"""A released name is never taken away. promised.txt only ever gains lines."""

import re
from pathlib import Path

from tests.support.surface import surface

PROMISED = set(Path(__file__).with_name("promised.txt").read_text().splitlines())
REFERENCE = (Path(__file__).parents[2] / "docs" / "reference.md").read_text()


def test_nothing_promised_has_gone():
    assert sorted(PROMISED - surface()) == []


def test_whatever_is_public_was_made_so_deliberately():
    assert sorted(surface() - PROMISED) == [], "add these to promised.txt, or make them private"


def test_the_reference_names_what_is_promised():
    lines = [line.split() for line in PROMISED]
    names = {line[1] for line in lines if line[0] in ("command", "variable", "analysis", "export")}
    for kind, path, *_ in lines:
        if kind == "python" and "(" not in path:
            names.add(path.rpartition(".")[2])
    quoted = set(re.findall(r"\w+", " ".join(re.findall("`([^`]+)`", REFERENCE))))
    assert sorted(names - quoted) == []
