"""Importing language models' answers: as a file's participants, or as a column beside people's."""

from collections import defaultdict

import pytest
from django.urls import reverse

from survey.models import Comparison, Judgment, Participant, Study
from survey.rules.records import CaseAnswers
from survey.rules.shown import DRAW, ORDER
from tests.support.imports import export_bytes, questions_of, refusal, run, saved, stored, upload
from tests.support.models import add_model
from tests.survey.admin.imports.test_judgment_pages import choose

PEOPLE = "participant,case,likelihood\nann,1,2\nann,2,4\nbob,1,3\n"
MODELS = "participant,case,likelihood\ngpt-4o,1,5\ngpt-4o,2,1\n"
BESIDE = "participant,case,stars,gpt\nann,1,2,5\nann,2,4,1\nbob,1,3,5\nbob,2,3,\n"
STARS = ("--new-question", "stars=scale")
TASKS = """participant,task,size,chosen,gpt
ann,1,big,1,0
ann,1,small,0,1
bob,1,small,1,1
bob,1,big,0,0
"""
CONJOINT = ("--cases", "sizes", "--case-columns", "size", "--new-question", "chosen=yes_no")


def origins(slug="new"):
    return dict(Participant.objects.filter(study__slug=slug).values_list("key", "origin"))


def test_each_participant_of_a_file_is_a_model(bring):
    bring(PEOPLE)
    said = bring(MODELS, "--origin", "model")

    assert origins() == {"ann": "imported", "bob": "imported", "gpt-4o": "model"}
    assert "never enter people’s results: “gpt-4o”" in said
    assert "nothing new" in bring(MODELS, "--origin", "model")
    run("undo_import", "new")
    assert set(origins()) == {"ann", "bob"}


def test_a_model_and_a_person_never_share_a_name(bring, refused):
    assert "named like language models: “gpt-4o”" in bring(MODELS)
    assert "“gpt-4o” is a person in this study" in refused(MODELS, "--origin", "model")
    bring("participant,case,likelihood\nm,1,5\n", "--origin", "model")
    why = refused("participant,case,likelihood\nm,2,5\n")
    assert "“m” is a language model in this study" in why
    assert "--origin" in why


def test_a_model_is_a_participant_in_each_condition(bring):
    bring("participant,condition,case,likelihood\nann,a,1,2\nbob,b,1,3\n")
    bring("participant,condition,case,likelihood\nm,a,1,2\nm,b,1,3\n", "--origin", "model")

    models = Participant.objects.filter(origin="model").order_by("key")
    assert [(one.model_name, one.condition) for one in models] == [("m", "a"), ("m", "b")]


def test_an_export_brings_a_model_back_with_how_it_was_asked(bring):
    bring(PEOPLE)
    asked = CaseAnswers("1", {"likelihood": "4"}, 2, shown={DRAW: 1, ORDER: "reversed"})
    add_model(Study.objects.get(), "m", [asked])
    export = export_bytes("new").decode("utf-8-sig")
    Participant.objects.filter(key="m").delete()

    bring(export)

    assert origins()["m"] == "model"
    assert stored("new", "shown")["m", "1"] == asked.shown


def test_a_column_that_repeats_one_answer_for_each_case_is_one_answer(bring):
    bring(BESIDE, *STARS, "--model-column", "gpt=gpt-4o")

    assert origins() == {"ann": "imported", "bob": "imported", "gpt-4o": "model"}
    own = Judgment.objects.filter(participant__key="gpt-4o").order_by("case__key")
    assert [one.answers["stars"] for one in own] == ["5", "1"]
    assert list(questions_of("new")) == ["stars"]


def test_a_models_column_leaves_the_peoples_design_as_it_would_be(case_set, tmp_path):
    file = saved(tmp_path, "participant,case,stars,gpt\nann,1,1,5\nbob,2,5,1\n")
    for slug, options in (("plain", ()), ("beside", ("--model-column", "gpt=m"))):
        run("import_judgments", slug, file, "--cases", "made-up", *STARS, *options)

    plain, beside = (one.protocol.instrument.for_analysis() for one in Study.objects.order_by("pk"))
    assert plain == beside


def test_a_column_that_varies_within_a_case_holds_several_draws(bring):
    varied = BESIDE.replace("bob,1,3,5", "bob,1,3,4")
    bring(varied, *STARS, "--model-column", "gpt=m")

    assert Judgment.objects.filter(participant__key="m").count() == 3
    assert "nothing new" in bring(varied, *STARS, "--model-column", "gpt=m")


def test_a_model_keeps_each_persons_tasks_apart(owner, tmp_path):
    def bring(text):
        file = saved(tmp_path, text)
        return run("import_judgments", "new", file, *CONJOINT, "--model-column", "gpt=m")

    bring(TASKS)
    assert "nothing new" in bring(TASKS)
    bring(TASKS + "cy,1,big,1,0\ncy,1,small,0,1\n")

    tasks = defaultdict(dict)
    for one in Judgment.objects.filter(participant__key="m"):
        tasks[one.task][one.case.values["size"]] = one.answers["chosen"]
    assert list(tasks.values()) == [{"big": "no", "small": "yes"}] * 3


def test_a_column_of_a_matrix_is_a_model(bring):
    bring(
        "case,r1,r2,gpt\n1,1,2,5\n2,4,2,1\n", "--question", "likelihood", "--model-column", "gpt=m"
    )

    assert origins() == {"r1": "imported", "r2": "imported", "m": "model"}


@pytest.mark.parametrize(
    ("option", "why"),
    [
        ("gpt=m", "as in likelihood:gpt=m"),
        ("likelihood:gtp=m", "There is no column “likelihood:gtp”"),
        ("likelihood:gpt=ann", "“ann” is a person"),
        ("gpt=", "--model-column"),
    ],
)
def test_a_models_column_that_is_unclear_is_refused(refused, option, why):
    file = "participant,case,likelihood,bail,gpt\nann,1,2,yes,5\n"

    assert why in refused(file, "--model-column", option)
    assert not Study.objects.exists()


def test_comparisons_take_both_ways(case_set, tmp_path):
    def bring(text, *options, do=run):
        file = saved(tmp_path, f"participant,anchor,left,right,chosen{text}")
        return do("import_comparisons", "new", file, "--cases", "made-up", *options)

    bring(",gpt\nann,1,2,3,2,right\n", "--model-column", "gpt=beside")
    bring("\nown,1,2,3,2\n", "--origin", "model")

    rows = Comparison.objects.values_list("participant__key", "participant__origin", "answers")
    assert sorted((*who, own["chosen"]) for *who, own in rows) == [
        ("ann", "imported", "left"),
        ("beside", "model", "right"),
        ("own", "model", "left"),
    ]
    assert "“9”" in bring(",gpt\nbob,1,2,3,2,9\n", "--model-column", "gpt=beside", do=refusal)


def test_the_admin_takes_both_ways(owner_client, case_set):
    form = {"title": "New", "cases": "made-up", "judgments": upload(BESIDE)}
    url = owner_client.post(reverse("admin:import-new"), form).url
    choose(owner_client, url, {"Columns of a language model’s answers": "gpt=gpt-4o"})
    choose(owner_client, url, {}, confirm="")
    file = upload("participant,case,stars\nllama,1,3\n")
    url = owner_client.post(reverse("admin:import", args=["new"]), {"judgments": file}).url
    choose(owner_client, url, {"Who answered": "model"})
    done = choose(owner_client, url, {}, confirm="")

    assert list(questions_of("new")) == ["stars"]
    assert "which these figures leave out: gpt-4o, llama" in done.text
