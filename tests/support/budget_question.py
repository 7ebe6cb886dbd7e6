"""A type of question whose answer has parts: points to share out among its options."""

from pydantic import Field

from survey.rules.questions import Number
from survey.rules.questions.choices import WithOptions


class Budget(WithOptions):
    type_name, label = "budget", "Points to share out"
    template = "budget_question.html"

    total: int = Field(default=100, ge=1, title="Points in all")

    @property
    def parts(self):
        shared = {"type": "number", "minimum": 0, "maximum": self.total}
        return tuple(
            Number(key=f"{self.key}_{one.key}", text=f"{self.text} {one.label}", **shared)
            for one in self.options
        )

    def read(self, posted, language):
        answers = super().read(posted, language)
        return answers if answers and sum(map(float, answers.values())) == self.total else None

    def prompt(self, wording, posted):
        return f"Share out exactly {self.total} points."

    def simulate(self, answer, random):
        points = random.multinomial(self.total, [1 / len(self.options)] * len(self.options))
        return {part.key: str(own) for part, own in zip(self.parts, points, strict=True)}
