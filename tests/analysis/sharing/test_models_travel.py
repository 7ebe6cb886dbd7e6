"""Language models' answers in snapshots and packages."""

import csv
import io

import pytest

from analysis.sharing.package.importing import import_package
from analysis.snapshots.freezing import take_model_snapshot
from survey.domain.fieldwork.screening import model_names
from survey.rules.refusal import Refusal
from tests.analysis.sharing.test_package_importing import package_of
from tests.support.raters import add_rater
from tests.support.zips import rewritten, unzipped
from tests.survey.domain.fieldwork.test_models import add_oracle

pytestmark = pytest.mark.usefixtures("charts_left_blank")


@pytest.fixture
def answered(study):
    add_rater(study, "ann", study.protocol.case_keys)
    return study


def test_a_package_holds_models_apart_and_brings_them_back(answered, owner):
    before = unzipped(package_of(answered, owner))
    add_oracle(answered)
    files = unzipped(package_of(answered, owner))

    for name in ("frozen/snapshot.json", "data/judgments.csv", "data/exclusions.csv"):
        assert files[name] == before[name]
    rows = list(csv.DictReader(io.StringIO(files["data/model_judgments.csv"].decode("utf-8-sig"))))
    assert {(row["participant"], row["origin"]) for row in rows} == {("oracle", "model")}
    assert [row["changed_to"] for row in rows if row["changed_column"]] == ["Female"]
    assert "which are not people" in files["README.md"].decode()

    whole = io.BytesIO(package_of(answered, owner, with_personal_data=True))
    rebuilt = import_package(file=whole, user=owner, slug="copy")
    assert rebuilt.same_answers
    assert model_names(rebuilt.study) == ["oracle"]
    assert take_model_snapshot(rebuilt.study).digest == take_model_snapshot(answered).digest


def test_a_person_among_a_packages_models_is_refused(answered, owner):
    add_oracle(answered)
    package = package_of(answered, owner)
    models = unzipped(package)["frozen/models.json"].replace(b'["model"]', b'["live"]')
    changed = rewritten(package, {"frozen/models.json": models})

    with pytest.raises(Refusal, match="no language model"):
        import_package(file=io.BytesIO(changed), user=owner, slug="copy")
