import pytest
from django.core.management import CommandError

from tests.support.imports import BAIL, run, saved


@pytest.fixture
def bring(case_set, tmp_path):
    """Imports into a bail study, unless it is given other questions."""

    def import_text(text, *options, name="file.csv"):
        file = saved(tmp_path, text, name)
        if "--new-question" not in options:
            options = (*BAIL, *options)
        return run("import_judgments", "new", file, "--cases", "made-up", *options)

    return import_text


@pytest.fixture
def refused(bring):
    def why(*arguments, **named):
        with pytest.raises(CommandError) as error:
            bring(*arguments, **named)
        return str(error.value)

    return why
