"""Pictures on researchers' pages: uploading them, building a study on them, and its checklist."""

import pandas as pd
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from sklearn.linear_model import LinearRegression

from survey.domain.design.case_sets import case_frame
from survey.domain.design.lifecycle import open_study
from survey.domain.design.readiness import checklist_of
from survey.domain.design.starting import new_study
from survey.domain.taking_part.simulation import simulate
from survey.models import CaseSet
from survey.rules.pictures import Pictured, sources_in
from survey.rules.refusal import Refusal
from survey.rules.vignette import render
from tests.support.design import address, instrument_of, submit
from tests.support.imports import held_files, posted_from, upload
from tests.support.jobs import waited_for
from tests.support.pictures import pictured_study, swatches
from tests.support.templates import exported, from_template
from tests.support.zips import zipped

UPLOAD = reverse("admin:case-set-upload")


def send(client, count=3, table=None):
    files = {"pictures": SimpleUploadedFile("Faces.zip", zipped(swatches(count)))}
    files |= {"file": upload(table)} if table else {}
    return waited_for(client, client.post(UPLOAD, files))


def confirm(client, review, **changes):
    return waited_for(
        client, client.post(review.request["PATH_INFO"], posted_from(review, **changes))
    )


def test_pictures_alone_become_cases(owner_client):
    done = confirm(owner_client, send(owner_client))

    case_set = CaseSet.objects.get(name="faces")
    assert [case.key for case in case_set.cases.order_by("pk")] == [
        "secret-0",
        "secret-1",
        "secret-2",
    ]
    assert done.text.count('<img class="picture"') == 3
    assert not held_files()


def test_the_review_names_missing_and_extra_files(owner_client):
    review = send(owner_client, table="id,photo\n1,secret-0\n2,secret-1\n3,secret-9\n")
    assert "“secret-9” is not among the pictures" in confirm(owner_client, review).text
    assert not CaseSet.objects.exists()

    review = send(owner_client, table="id,photo\n1,secret-0\n2,secret-1\n")
    assert "kept for the study’s texts: “secret-2.png”" in review.text
    assert "No case names 1 of the pictures: secret-2.png" in confirm(owner_client, review).text
    assert [(one.type, one.role) for one in CaseSet.objects.get().columns] == [
        ("picture", "feature")
    ]


def test_the_upload_says_what_it_lacks(owner_client):
    def answer(**files):
        return owner_client.post(UPLOAD, {"name": "x", **files}, follow=True).text

    assert "a zip of pictures, or both" in answer()
    assert "must come in a zip file" in answer(pictures=upload("a"))
    assert "as the cases’ pictures" in answer(file=SimpleUploadedFile("a.zip", zipped(swatches(2))))
    assert "if those are uploaded too" in answer(file=upload("id,photo\n1,a.jpg\n2,b.jpg"))


@pytest.mark.parametrize(
    ("changes", "fault"),
    [
        ({"vignette": "{shade} ![x](https://example.org/a.png)"}, "from another site"),
        ({"vignette": "{shade} ![x][a]\n\n[a]: //example.org/a.png"}, "from another site"),
        ({"vignette": "![x](https://example.org/{photo})"}, "from another site"),
        ({"instructions": "![x](http://example.org/a.png)"}, "from another site"),
        ({"advice": {"text": "![x](https://example.org/a)", "shown": "first"}}, "another site"),
        ({"vignette": "![x]({shade})"}, "“shade 0”, which is no picture"),
        ({"debrief": "![x](exemple.png)"}, "“exemple.png”, which is no picture"),
        ({"consent": "![x](example.png)"}, "consent text cannot show a picture"),
        ({"phrasing": {"photo": {"alt": "{result}"}}}, "cannot use {result}"),
    ],
)
def test_the_checklist_refuses_a_picture_that_would_not_be_shown(owner, changes, fault):
    study = pictured_study(owner, count=2, is_open=False, **changes)
    with pytest.raises(Refusal, match=fault):
        open_study(study=study, user=owner)


def test_file_names_alone_do_not_pass_the_checklist(owner, case_set):
    study = from_template("texts", owner, case_set, is_open=False, vignette="![face]({sex})")
    assert any("is no picture of the case set" in item.text for item in checklist_of(study))


def test_a_value_cannot_break_out_of_a_pictures_tag():
    hostile = '"><script>{photo}'
    values = {"photo": Pictured(hostile, hostile), "note": hostile, "none": None}

    html = render('![{note}]({photo}) {photo} [a](b "{photo}") ![x]({none})', values)

    assert sources_in(html) == [(hostile, hostile)] * 2
    assert "<script" not in html
    assert html.count("<img") == 2


def test_the_builder_previews_pictures_and_takes_their_words(owner, owner_client):
    study = pictured_study(owner, is_open=False, vignette="{photo}")
    submit(owner_client, address("design-phrasing", study, 0), {"alt": "Looks like {shade}"})
    typed = {"vignette": "{photo} ![x](https://example.org/a.png)"}

    preview = owner_client.post(address("design-live-preview", study), typed).text

    assert instrument_of(study).phrasing["photo"].alt == "Looks like {shade}"
    assert preview.count('alt="Looks like shade') == preview.count('src="/admin/pictures/') == 3
    assert "from another site" in preview
    assert 'src="https' not in preview
    assert 'src="/admin/pictures/' in owner_client.get(address("design-version", study, 1)).text


def test_exports_name_each_cases_file(owner):
    study = pictured_study(owner, count=2)
    assert [row["photo"] for row in exported(study, owner, "cases")] == [*swatches(2)]
    assert any("picture’s file" in str(row) for row in exported(study, owner, "codebook"))


@pytest.mark.parametrize("template", ["pictures", "texts"])
def test_the_templates_open_on_their_own_cases(owner, template):
    study = new_study(user=owner, slug="trial", template=template, opens=True).study

    (feature,) = (column for column in study.case_set.columns if column.role == "feature")
    assert feature.type == template.removesuffix("s")
    assert [item.text for item in checklist_of(study) if item.level != "passed"] == []


def test_simulated_participants_go_by_the_details_that_a_text_tells(owner):
    study = new_study(user=owner, slug="trial", template="texts").study
    simulate(study=study, count=10)
    given = pd.DataFrame(exported(study, owner))
    cases = case_frame(study.case_set).loc[given["case"]]
    X, y = pd.get_dummies(cases[["years", "field", "education"]]), given["suitability"].astype(int)

    assert LinearRegression().fit(X, y).score(X, y) > 0.3


def test_a_template_is_fitted_to_ones_own_pictures(owner):
    own = pictured_study(owner).case_set
    study = new_study(user=owner, slug="own", template="pictures", cases=own.name, opens=True).study
    assert study.protocol.instrument.vignette.startswith("{photo}\n")
