"""Pictures in a report, and in a package with them or without."""

import io

import pytest
from django.core.files.storage import default_storage

from analysis.dashboards.drawing import draw_chart
from analysis.dashboards.showing import dashboard_of
from analysis.jobs.results import Result
from analysis.sharing.package.choosing import find_snapshot
from analysis.sharing.package.importing import import_package
from analysis.sharing.package.writing import write_package
from analysis.sharing.report.rendering import render_report
from survey.domain.design.pictures import read_picture
from survey.domain.design.readiness import checklist_of
from survey.domain.taking_part.simulation import simulate
from survey.rules.refusal import Refusal
from tests.support.pictures import pictured_study, swatch
from tests.support.zips import rewritten, unzipped
from work.models import LooseFile


@pytest.fixture
def study(owner):
    simulate(study=(study := pictured_study(owner)), count=2)
    return study


def package(study, owner, **options):
    write_package(
        snapshot=find_snapshot(study=study), user=owner, file=(file := io.BytesIO()), **options
    )
    return file.getvalue()


def contents(case_set):
    return {one.name: one.file and read_picture(one) for one in case_set.pictures.all()}


def test_a_report_holds_its_pictures(study, owner):
    report = render_report(study=study, user=owner, with_pay=False)
    assert '<img class="picture" src="data:image/jpeg;base64,' in report
    assert "/admin/" not in report


@pytest.mark.postgresql_too
def test_a_package_holds_pictures_only_if_asked(study, owner, make_researcher):
    other, plain = make_researcher("other"), package(study, owner)
    assert not any(file.startswith(b"\xff\xd8") for file in unzipped(plain).values())

    without = import_package(file=io.BytesIO(plain), user=other, slug="without").study
    assert without.case_set.digest == study.case_set.digest
    assert set(contents(without.case_set).values()) == {""}
    assert any("left out 5 pictures" in item.text for item in checklist_of(without))
    assert 'src="data:,"' in render_report(study=without, user=other, with_pay=False)

    whole = package(study, owner, with_pictures=True)
    for slug in ("with", "again"):
        rebuilt = import_package(file=io.BytesIO(whole), user=other, slug=slug).study
        assert rebuilt.case_set == without.case_set
        assert contents(rebuilt.case_set) == contents(study.case_set)
    assert len(default_storage.listdir("pictures")[1]) == 10
    assert not LooseFile.objects.exists()


@pytest.mark.slow
def test_a_map_has_pictures_unless_its_package_is_without_them(owner, run_job):
    study = pictured_study(owner, count=6, questions=[], comparisons={"triplets": 10})
    simulate(study=study, count=3)
    job = run_job(study, "comparisons", features=[])

    saved = draw_chart(dashboard_of(Result(job)).charts["map"], "svg", mark="")

    assert 2 <= saved.count(b"<image") <= 6
    assert b"<a " not in saved
    assert b"<image" not in unzipped(package(study, owner))["jobs/01-comparisons/figures/map.svg"]


def test_a_package_cannot_swap_a_picture(study, owner, make_researcher):
    name = f"pictures/{study.case_set.pictures.first().digest}.jpg"
    swapped = rewritten(
        package(study, owner, with_pictures=True), {name: swatch("red", format="JPEG")}
    )
    with pytest.raises(Refusal, match="is not the picture"):
        import_package(file=io.BytesIO(swapped), user=make_researcher("other"), slug="again")
