"""Made-up raters whose metric is known."""

from random import Random

from survey.domain.taking_part.respondents import Respondent, add_respondents
from survey.models import Origin
from survey.rules.records import CaseAnswers


def by_priors_and_age(case):
    """One more prior counts as much as eight years of age."""
    return 2 + 0.32 * case["priors_count"] - 0.04 * (case["age"] - 44)


def add_rater(
    study, key, cases, *, rule=by_priors_and_age, noise=0.3, repeats=0, origin=Origin.IMPORTED
):
    """Someone who rates these cases by `rule`, and the first `repeats` of them twice."""
    random, values = Random(key), dict(study.case_set.cases.values_list("key", "values"))

    def judge(case, showing):
        rating = min(max(round(rule(values[case]) + random.gauss(0, noise)), 1), 5)
        answers = {"likelihood": str(rating), "bail": "yes", "confidence": "3"}
        return CaseAnswers(case, answers, showing)

    keys = [str(case) for case in cases]
    judgments = [*(judge(case, 1) for case in keys), *(judge(case, 2) for case in keys[:repeats])]
    add_respondents(study=study, respondents=[Respondent(key, judgments)], origin=origin)
