"""The bail study as an oTree user would write it: a round for each case, and three questions."""

from typing import Any

from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession, Page, models, widgets


class C(BaseConstants):
    NAME_IN_URL = "bail"
    PLAYERS_PER_GROUP = None
    NUM_ROUNDS = 200


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    pass


class Player(BasePlayer):
    likelihood = models.IntegerField(choices=[1, 2, 3, 4, 5], widget=widgets.RadioSelect)
    bail = models.StringField(choices=["yes", "no"], widget=widgets.RadioSelect)
    confidence = models.IntegerField(choices=[1, 2, 3, 4, 5], widget=widgets.RadioSelect)


class Judge(Page):
    form_model = "player"
    form_fields = ["likelihood", "bail", "confidence"]

    @staticmethod
    def vars_for_template(player: Player) -> dict[str, Any]:
        return {"age": 18 + player.round_number % 50, "priors": player.round_number % 7}


page_sequence = [Judge]
