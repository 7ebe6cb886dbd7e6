"""The types of question. Each is a subclass of `Question`, which registers itself on import."""

from survey.rules.questions.choices import Choice, Scale, YesNo
from survey.rules.questions.grid import Grid
from survey.rules.questions.lists import Ranking, Several
from survey.rules.questions.numbers import Number, Probability
from survey.rules.questions.question import Option, Question, columns_of, parts_of, with_scores
from survey.rules.questions.text import Note, Text

__all__ = [
    "Choice",
    "Grid",
    "Note",
    "Number",
    "Option",
    "Probability",
    "Question",
    "Ranking",
    "Scale",
    "Several",
    "Text",
    "YesNo",
    "columns_of",
    "parts_of",
    "with_scores",
]
