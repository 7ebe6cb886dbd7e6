import pytest
from django.core.management import CommandError, call_command


@pytest.mark.parametrize(
    ("command", "name", "advice"),
    [
        (["report", "trial"], "paper.docx", "For Word or LibreOffice, copy"),
        (["report", "trial"], "paper.PDF", "print it from a browser"),
        (["report", "trial"], "paper.odt", r"end its name with \.html"),
        (["export_package", "trial"], "data.tar.gz", r"end its name with \.zip"),
        (["backup"], "all.sql", r"end its name with \.zip"),
        (["export", "trial", "cases", "--output"], "cases.sav", "SPSS and Stata all read CSV"),
        (["export", "trial", "cases", "--output"], "cases.tsv", r"End its name with \.csv"),
    ],
)
def test_a_name_that_promises_another_format_is_refused(study, tmp_path, command, name, advice):
    (file := tmp_path / name).write_text("My own work")
    with pytest.raises(CommandError, match=advice):
        call_command(*command, file)
    assert file.read_text() == "My own work"


def test_a_name_that_promises_nothing_will_do(study, tmp_path):
    call_command("report", "trial", file := tmp_path / "report.2027-01-31")
    assert file.read_text(encoding="utf-8").startswith("<!doctype html>")
