"""The types of question. Each is a subclass of `Question`, which registers itself on import."""

from survey.rules.questions.choices import Choice, Scale, YesNo
from survey.rules.questions.numbers import Number, Probability
from survey.rules.questions.question import Option, Question, parts_of
from survey.rules.questions.text import Text

__all__ = [
    "Choice",
    "Number",
    "Option",
    "Probability",
    "Question",
    "Scale",
    "Text",
    "YesNo",
    "parts_of",
]
