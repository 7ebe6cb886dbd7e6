import json
from importlib import import_module

from django.apps import apps
from django.db import connection

from tests.support.participants import carry_on, take_part
from tests.support.templates import current_page, from_template

MIGRATION = import_module("survey.migrations.0020_settled_slot")


def test_a_triplet_that_release_1_1_chose_is_still_the_one_asked(owner, case_set):
    design = {"triplets": 12, "pairs": 1, "adaptive": True, "random_share": 0.05}
    study = from_template("triplets", owner, case_set, comparisons=design)
    chosen = study.protocol.case_keys[:3]
    amid, beyond = take_part(study, stop_after=0), take_part(study, stop_after=0)
    while current_page(amid).slot.get("selection") != "adaptive":
        carry_on(amid, stop_after=amid.pages_done + 1)
    while current_page(beyond).slot["kind"] != "pair":
        carry_on(beyond, stop_after=beyond.pages_done + 1)
    study.participants.update(settled_slot=json.dumps([chosen, 7]))

    MIGRATION.settle_chosen_triplets(apps, connection.schema_editor())

    assert current_page(amid).asked == tuple(chosen)
    assert current_page(beyond).slot["kind"] == "pair"
    adaptive = carry_on(amid).comparisons.get(selection="adaptive")
    assert (adaptive.anchor.key, adaptive.shown["choice_version"]) == (chosen[0], 7)
