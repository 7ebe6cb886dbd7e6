import subprocess

import openpyxl
import pytest
from django.core.management import CommandError, call_command

from tests.support.api import csv_rows
from tests.support.installation import Installation
from tests.support.participants import take_part


def test_prints_csv_and_nothing_else(make_study, capsysbinary):
    study = make_study(screening={})
    good, _ = take_part(study), take_part(study, fail_checks=1)
    call_command("export", "trial", "participants", "--included")
    assert [row["participant"] for row in csv_rows(capsysbinary.readouterr().out)] == [good.key]


def test_the_output_names_its_format_unless_one_is_given(study, tmp_path):
    call_command("export", "trial", "cases", "--output", tmp_path / "cases.XLSX")
    assert openpyxl.load_workbook(tmp_path / "cases.XLSX").active.max_row == 301
    call_command("export", "trial", "cases", "--format", "jsonl", "--output", tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text().startswith('{"case": "1"')


def test_a_refusal_leaves_the_output_as_it_was(study, tmp_path):
    (output := tmp_path / "kept.csv").write_text("kept")
    with pytest.raises(CommandError, match="no table “judgements”"):
        call_command("export", "trial", "judgements", "--output", output)
    with pytest.raises(CommandError, match="No such file"):
        call_command("export", "trial", "cases", "--output", tmp_path / "absent" / "cases.csv")
    assert output.read_text() == "kept"


@pytest.mark.slow
def test_a_reader_may_stop_early(home, public_data):
    installation = Installation(home)
    installation.run("create_study", "bail", "--template", "bail")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with installation.start("export", "bail", "cases", **pipes) as process:
        assert process.stdout.readline().startswith(b"case,")
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == 0
