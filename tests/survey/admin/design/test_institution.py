import base64
import io
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image

from survey.domain.design.studies import definition_of
from survey.rules.definition import read_definition, write_definition
from survey.rules.instrument import Instrument
from survey.rules.meaning import changes_of_meaning
from survey.rules.refusal import Refusal
from tests.support.design import address, instrument_of, stored, submit
from tests.support.participants import take_part

NAME = "<b>Ethics & Law</b>"


def crest():
    Image.new("RGBA", (900, 900), (0, 60, 120, 128)).save(file := io.BytesIO(), "PNG")
    return SimpleUploadedFile("crest.png", file.getvalue())


def test_a_name_and_logo_head_the_first_and_last_pages(make_study, owner_client, client):
    study = make_study(cases=1, recruiter="anonymous", attention_checks=[])
    before, editor = instrument_of(study), address("design-institution", study)
    submit(owner_client, editor, {"name": "Law", "logo": crest()})
    submit(owner_client, editor, {"name": NAME})

    for path in ("/s/trial/", take_part(stored(study)).resume_path):
        page = client.get(path)
        assert "&lt;b&gt;Ethics &amp; Law" in page.text
        assert "img-src 'self' data:" in page["Content-Security-Policy"]
        logo = base64.b64decode(re.search(r'src="data:image/webp;base64,(.*?)"', page.text)[1])
        assert Image.open(io.BytesIO(logo)).size == (128, 128)
        assert Image.open(io.BytesIO(logo)).getpixel((9, 9))[3] == 128

    after, definition = instrument_of(study), definition_of(stored(study))
    assert read_definition(write_definition(definition)) == definition
    assert (changes_of_meaning(before, after), after.for_analysis()) == ([], before.for_analysis())
    submit(owner_client, editor, {"remove_logo": "on"})
    assert instrument_of(study).institution.plain() == {"name": NAME, "logo": ""}


def test_what_is_no_logo_is_refused(study, owner_client):
    editor = address("design-institution", study)
    drawing = SimpleUploadedFile("crest.svg", b"<svg/>")
    assert "not JPEG, PNG or WebP" in submit(owner_client, editor, {"logo": drawing}).text
    assert "needs the name too" in submit(owner_client, editor, {"logo": crest()}).text
    assert instrument_of(study).institution is None
    with pytest.raises(Refusal, match="upload it on the Design tab"):
        Instrument.parse({"institution": {"name": "Law", "logo": "https://school.example/a.png"}})
