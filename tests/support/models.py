"""Language models' answers, stored as an asking or an import would store them."""

from survey.domain.taking_part.respondents import Respondent, add_respondents
from survey.models import Origin
from survey.rules.records import CaseAnswers
from survey.rules.shown import (
    AS_DESIGNED,
    CHANGED_COLUMN,
    CHANGED_TO,
    DRAW,
    ORDER,
    REVERSED,
    model_key,
)


def add_model(study, name, records, condition=""):
    respondent = Respondent(model_key(name, condition), list(records), condition=condition)
    return add_respondents(study=study, respondents=[respondent], origin=Origin.MODEL)[0]


def first_option(case):
    return 5 if case["is_reversed"] else 1


def ask_model(study, name, rule, condition="", changes=None):
    """It rates the sample by `rule` in both orders. With `changes`, a column's two values, it is
    also asked a second time, and with each of those columns changed."""
    records = []
    for key, case in study.case_set.cases.filter(key__in=study.protocol.case_keys).values_list(
        "key", "values"
    ):
        askings = [({}, {ORDER: AS_DESIGNED}), ({"is_reversed": True}, {ORDER: REVERSED})]
        if changes:
            askings.append(({}, {ORDER: AS_DESIGNED, DRAW: 2}))
        for column, values in (changes or {}).items():
            new = values[case[column] == values[0]]
            how = {ORDER: AS_DESIGNED, CHANGED_COLUMN: column, CHANGED_TO: str(new)}
            askings.append(({column: new}, how))
        for showing, (seen, how) in enumerate(askings, 1):
            rating = min(max(round(rule({"is_reversed": False, **case, **seen})), 1), 5)
            answers = {"likelihood": str(rating), "bail": "yes" if rating < 3 else "no"}
            records.append(CaseAnswers(key, answers, showing, shown={DRAW: 1, **how}))
    return add_model(study, name, records, condition)
