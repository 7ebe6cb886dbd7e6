"""A block that offers a gamble against ever more cash, until the participant takes the cash."""

from pydantic import Field

from survey.domain.taking_part.blocks import Block
from survey.domain.taking_part.page import Page
from survey.exports.catalogue import Export
from survey.exports.fields import PARTICIPANT
from survey.exports.table import ExportTable
from survey.exports.table import Field as Column
from survey.models import PageAnswer
from survey.rules.checklist import Item
from survey.rules.questions import Question
from survey.rules.sections import Section

OPTIONS = [{"key": "yes", "label": "The cash"}, {"key": "no", "label": "The gamble"}]


class Offers(Section):
    rounds: int = Field(default=3, ge=1, le=10, title="Most offers")

    @property
    def questions(self):
        asked = ({"key": f"cash_{n}", "text": f"£{n}, or a gamble?"} for n in range(self.rounds))
        return tuple(Question.parse({**one, "type": "yes_no", "options": OPTIONS}) for one in asked)


class OfferPage(Page):
    is_background = True

    @property
    def questions(self):
        return (self.instrument.section(Offers).questions[self.slot["round"]],)

    def settle(self, history):
        offers = (page for page in history.pages if page.kind == "offer")
        return None if any("yes" in page.answers.values() for page in offers) else self.slot


def offers_table(study, participants):
    pages = PageAnswer.objects.filter(participant__in=participants, kind="offer")
    rows = list(pages.order_by("pk").values_list("participant__key", "position"))
    return ExportTable([PARTICIPANT, Column("position", "integer", "Its page.")], rows, len(rows))


class Gamble(Block):
    key, place, title, settings = "gamble", 80, "A gamble", Offers
    pages = {"offer": OfferPage}
    exports = {"offers": Export("Offers", "A row for each offer that was made.", offers_table)}

    def plan(self, assignment):
        rounds = assignment.instrument.section(Offers).rounds
        return [{"kind": "offer", "round": number} for number in range(rounds)]

    def checklist(self, design):
        if design.instrument.section(Offers).rounds == 1:
            yield Item("warning", self.key, "One offer tells little.")

    def methods(self, instrument):
        yield "They were offered a gamble against ever more cash."
