"""Files to import, and the commands and forms that import them."""

import io
import re
import shlex

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command

from survey.exports.exporting import export_table
from survey.models import Judgment, Study
from tests.support.forms import fields_in

BAIL = ("--template", "bail")


def upload(text, name="file.csv"):
    return SimpleUploadedFile(name, text.encode())


def held_files():
    return default_storage.listdir("pending")[1] if default_storage.exists("pending") else []


def filled_in(page, **changes):
    """What a browser would post from the page's form, after these changes."""
    shown = {field.html_name: field.value() for field in page.context["form"]}
    return {
        name: value for name, value in {**shown, **changes}.items() if value not in (None, False)
    }


def posted_from(page, **changes):
    """Like `filled_in`, from the HTML alone."""
    return fields_in(page.text) | changes


def saved(folder, text, name="file.csv"):
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name


def run(*arguments):
    """All that a command prints."""
    output = io.StringIO()
    call_command(*map(str, arguments), stdout=output, stderr=output)
    return output.getvalue()


def stored(slug, field="answers"):
    """A field of each of a study's judgments, by participant and case."""
    rows = Judgment.objects.filter(participant__study__slug=slug)
    return {
        (who, case): v for who, case, v in rows.values_list("participant__key", "case__key", field)
    }


def refusal(*arguments):
    """Why a command refuses."""
    with pytest.raises(CommandError) as error:
        run(*arguments)
    return str(error.value)


def advised(message, answer):
    """The options that a refusal names for this answer, as a shell would split it."""
    return shlex.split(re.search(rf"{answer}: add (( ?--\S+ ('[^']*'|\S+?))+)\.(\s|$)", message)[1])


def questions_of(slug):
    return {q.key: q for q in Study.objects.get(slug=slug).protocol.instrument.questions}


def asking(**types):
    return [part for pair in types.items() for part in ("--new-question", "=".join(pair))]


def export_bytes(slug, table="judgments"):
    study = Study.objects.get(slug=slug)
    owner = study.memberships.first().user
    return b"".join(export_table(study=study, table=table, user=owner, format="csv").content)
