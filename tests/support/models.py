"""Language models' answers, stored as an asking or an import would store them."""

from survey.domain.taking_part.respondents import Respondent, add_respondents
from survey.models import Origin
from survey.rules.shown import model_key


def add_model(study, name, records, condition=""):
    respondent = Respondent(model_key(name, condition), list(records), condition=condition)
    return add_respondents(study=study, respondents=[respondent], origin=Origin.MODEL)[0]
