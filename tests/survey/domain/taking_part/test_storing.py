import pytest
from django.db import connection

from survey.domain.design.case_sets import store_case_set
from tests.support import made_up
from tests.support.raters import add_rater

ROWS_SCANNED = "SELECT seq_tup_read FROM pg_stat_xact_user_tables WHERE relname = 'survey_case'"


@pytest.mark.postgresql_only
def test_an_import_is_not_checked_by_a_plan_that_suited_few_cases(make_study, owner):
    cases = made_up.defendants(1_000)
    study = make_study(
        case_set=store_case_set(name="many", owner=owner, columns=made_up.COLUMNS, cases=cases)
    )
    with connection.cursor() as cursor:

        def rows_scanned_to_check(key):
            add_rater(study, key, range(981, 1_001))
            (before,) = cursor.execute(ROWS_SCANNED).fetchone()
            connection.check_constraints()
            return cursor.execute(ROWS_SCANNED).fetchone()[0] - before

        cursor.execute("DISCARD PLANS; SET enable_indexscan = off; SET enable_bitmapscan = off")
        assert rows_scanned_to_check("as while the table was small") > 10_000
        cursor.execute("RESET enable_indexscan; RESET enable_bitmapscan")
        assert rows_scanned_to_check("later") == 0
