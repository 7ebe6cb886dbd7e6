import re

import pytest
from django.urls import reverse
from hypothesis import given
from hypothesis import strategies as st

from analysis.dashboards.downloads import escape_latex, table_csv, table_latex
from analysis.dashboards.responses import chart_response
from analysis.jobs.kinds import find_kind
from analysis.jobs.results import Result
from survey.domain.taking_part.respondents import Respondent, add_respondents
from survey.domain.taking_part.simulation import simulate
from survey.models.case import SIMULATED_CASES, CaseSet
from survey.rules.records import CaseAnswers
from tests.support.api import csv_rows


@pytest.fixture
def result(study, run_job):
    answers = {"likelihood": "2", "bail": "yes", "confidence": "4"}
    judged = [CaseAnswers(case, answers) for case in study.protocol.case_keys]
    add_respondents(study=study, respondents=[Respondent(key, judged) for key in ("=1+1", "a&b_c")])
    return Result(run_job(study, "summary"))


def test_csv_has_the_stored_numbers_and_runs_no_text(result):
    rows, stored = csv_rows(table_csv(result, "accuracy")), result.tables["accuracy"]
    assert list(rows[0]) == list(stored[0])
    assert {row["participant"] for row in rows} == {"all", "'=1+1", "a&b_c"}
    assert [float(row["overall"]) for row in rows] == [row["overall"] for row in stored]


def test_latex_tables_are_well_formed(result):
    for name, rows in result.tables.items():
        latex = table_latex(result, name).decode()
        width = len(re.search(r"\\begin{tabular}{([lr]+)}", latex)[1])
        lines = [line for line in latex.splitlines() if line.endswith(r"\\")]
        assert [len(re.split(r"(?<!\\)&", line)) for line in lines] == [width] * (len(rows) + 1)
        assert not re.search(r"(?<!\\)[%_#]", "".join(lines))
        assert "simulated" not in latex
    assert r"a\&b\_c" in table_latex(result, "accuracy").decode()


def test_simulated_results_say_so(study, run_job):
    simulate(study=study, count=3)
    result = Result(run_job(study, "summary"))
    assert "Includes simulated participants." in table_latex(result, "agreement").decode()
    assert {row["includes_simulated"] for row in csv_rows(table_csv(result, "agreement"))} == {
        "true"
    }


def test_real_answers_about_simulated_cases_say_so(study, run_job):
    simulate(study=study, count=3)
    study.participants.update(origin="imported")
    CaseSet.objects.update(name=SIMULATED_CASES)
    result = Result(run_job(study, "summary"))
    chart = next(iter(find_kind("summary").dashboard(result).charts))
    drawn = chart_response(result=result, name=chart, format="svg").getvalue()
    assert b"Includes simulated cases." in drawn
    assert b"Includes simulated cases." in table_latex(result, "agreement")
    assert "includes_simulated" in csv_rows(table_csv(result, "agreement"))[0]


def test_escaping():
    assert escape_latex("[1] −5% σ\n\\input{x}") == (
        r"{[}1] $-$5\% $\sigma$ \textbackslash{}input\{x\}"
    )


@given(st.text("ab \n&%$#_{}\\~^"))
def test_no_special_character_survives_escaping(text):
    escapes = r"\\[&%$#_{}]|\\text(backslash|asciitilde|asciicircum){}"
    assert re.fullmatch("[ab ]*", re.sub(escapes, "", escape_latex(text)))


def test_members_download_tables(result, study, make_researcher, client_of):
    def get(client, name, format):
        arguments = ["trial", result.job.public_id, name, format]
        return client.get(reverse("admin:job-table", args=arguments))

    viewer = client_of(make_researcher("viewer", study, "viewer"))
    assert get(viewer, "accuracy", "csv").getvalue() == table_csv(result, "accuracy")
    assert get(viewer, "accuracy", "tex").getvalue() == table_latex(result, "accuracy")
    assert study.activity.first().text.startswith("Downloaded accuracy.tex")
    assert get(viewer, "accuracy", "pdf").status_code == 404
    assert get(viewer, "absent", "csv").status_code == 404
    assert get(client_of(make_researcher("outsider")), "accuracy", "csv").status_code == 404
