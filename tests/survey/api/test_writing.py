"""Making and opening studies, and sending cases and answers."""

from datetime import timedelta
from itertools import product

import pytest
import yaml
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import load_command_class
from django.utils import timezone
from drf_spectacular.generators import SchemaGenerator

from survey.api.imports import KINDS
from survey.domain.design.studies import add_protocol, definition_of
from survey.domain.imports.undoing import undo_import
from survey.models import CaseSet, Comparison, Judgment, Study, Vector
from survey.rules.definition import write_definition
from tests.support.api import api_client, error_of, followed, refusal_of
from tests.support.imports import held_files, run, saved, stored, upload
from tests.support.pictures import swatches
from tests.support.zips import zipped
from work.models import Errand

CASES = "id,age,ending\na,20,kept\nb,30,lost\nc,40,kept\n"
IMPORTS = "/api/v1/studies/trial/imports/"
RATINGS = "participant,case,likelihood\nann,1,2\nann,2,4\nbo,1,3\nbo,2,5\n"


@pytest.fixture
def api(owner):
    return api_client(owner)


@pytest.fixture
def large(monkeypatch):
    monkeypatch.setattr("survey.domain.imports.sizes.MOST_BYTES", 0)


def make(api, **body):
    return api.post("/api/v1/studies/", body, "application/json")


def move(api, state, slug="trial"):
    return api.patch(f"/api/v1/studies/{slug}/", {"state": state}, "application/json")


def send(api, text=RATINGS, slug="trial", **fields):
    return api.post(f"/api/v1/studies/{slug}/imports/", {"file": upload(text), **fields})


def send_cases(api, text=CASES, **fields):
    return api.post("/api/v1/case-sets/", {"name": "mine", "file": upload(text), **fields})


def test_a_definition_may_be_text_an_object_or_a_file(api, study):
    text = write_definition(definition_of(study))
    replies = [
        make(api, slug="text", definition=text),
        make(api, slug="object", definition=yaml.safe_load(text)),
        api.post("/api/v1/studies/", {"slug": "file", "definition": upload(text, "study.yaml")}),
    ]
    for reply in replies:
        made = api.get(reply["Location"]).json()
        assert (reply.status_code, made["state"], made["role"]) == (201, "draft", "owner")
        assert definition_of(Study.objects.get(slug=made["slug"])) == definition_of(study)


@pytest.mark.parametrize("template", ["bail", "conjoint"])
def test_a_study_is_made_once_and_never_taken_over(api, case_set, make_researcher, template):
    asked = {"slug": "new", "template": template, "open": True}
    if template == "bail":
        asked["cases"] = "made-up"
    first, again = make(api, **asked), make(api, **asked)
    assert (again.status_code, again.json()) == (201, first.json())
    move(api, "closed", "new")
    assert make(api, **asked).json()["state"] == "closed"
    assert refusal_of(make(api, slug="new", template="loans")) == ("slug_taken", "slug")
    stranger = api_client(make_researcher("stranger"))
    assert refusal_of(make(stranger, slug="new", template="conjoint")) == ("slug_taken", "slug")
    assert Study.objects.count() == 1
    assert CaseSet.objects.filter(is_drawn=True).count() == (template == "conjoint")


def test_a_refused_study_names_the_field(api, case_set):
    for body, expected in [
        ({"slug": "a"}, ("invalid", "definition")),
        ({"slug": "a/b", "template": "loans"}, ("bad_name", "slug")),
        ({"slug": "a", "template": "loans", "quota": 3}, ("invalid", "quota")),
        ({"slug": "a", "template": "loans", "cases": "absent"}, ("unknown_cases", "cases")),
        ({"slug": "a", "definition": "a: ["}, ("unreadable", "definition")),
        ({"slug": "a", "definition": {"title": "A", "qota": 1}}, ("invalid", "definition")),
    ]:
        assert refusal_of(make(api, **body)) == expected
    assert not Study.objects.exists()


def test_opening_pausing_and_closing(api, study, make_researcher):
    for state in ("paused", "paused", "open", "closed"):
        assert move(api, state).json()["state"] == Study.objects.get().state == state
    assert study.activity.filter(text="Paused the study.").count() == 1
    assert refusal_of(move(api, "paused")) == ("not_open", "state")
    assert refusal_of(move(api, "draft")) == ("invalid", "state")
    opened = move(api, "open").json()
    assert opened["link"].startswith("http://testserver/s/trial/?PROLIFIC_PID=")
    assert "against the checklist’s advice" in opened["notes"][0]
    viewer = api_client(make_researcher("viewer", study, "viewer"))
    assert viewer.get("/api/v1/studies/trial/").json()["link"] is None

    make(api, slug="bare", definition={"title": "Bare", "case_set": "made-up"})
    assert refusal_of(move(api, "open", "bare")) == ("not_ready", "definition")


def test_a_doubt_about_cases_is_settled_by_the_field_that_it_names(api):
    doubted = send_cases(api, outcome="ending")
    assert refusal_of(doubted) == ("event", "positive")
    (doubt,) = doubted.json()["doubts"]
    way = next(way for way in doubt["ways"] if way["values"] == ["lost"])
    settled = {"outcome": "ending", way["field"]: way["values"]}
    first, again = send_cases(api, **settled), send_cases(api, **settled)
    assert (first.status_code, again.json()) == (201, first.json())
    assert api.get(first["Location"]).json()["columns"][-1]["positive"] == "lost"
    assert [one["size"] for one in api.get("/api/v1/case-sets/").json()["results"]] == [3]
    assert refusal_of(send_cases(api, CASES + "d,50,lost\n")) == ("name_taken", "name")
    assert held_files() == []


def test_cases_with_pictures(api):
    pictures = SimpleUploadedFile("pictures.zip", zipped(swatches(2)))
    asked = send_cases(api, "id,photo\na,secret-0.png\nb,secret-1.png\n", pictures=pictures)
    assert followed(api, asked).json()["columns"][0]["type"] == "picture"
    assert CaseSet.objects.get().pictures.count() == 2


@pytest.mark.parametrize("by_worker", [False, True])
def test_vectors_are_stored_once(api, request, by_worker):
    cases = send_cases(api, "id,cv\na,A nurse\nb,A baker\n", type="cv=text", role="cv=feature")
    if by_worker:
        request.getfixturevalue("large")

    def send_vectors(text, column="cv"):
        form = {"column": column, "model": "mine", "file": upload(text)}
        return followed(api, api.post(f"{cases['Location']}vectors/", form))

    for _ in range(2):
        assert "2 vectors of 2 numbers" in send_vectors("id,x,y\na,1,2\nb,3,4\n").json()["note"]
    assert refusal_of(send_vectors("id,x,y\na,1,2\nb,3,5\n")) == ("name_taken", "model")
    assert refusal_of(send_vectors("id,x,y\na,1,2\n")) == ("missing_vectors", "file")
    assert refusal_of(send_vectors("id,x\na,1\n", "photo")) == ("unknown_column", "column")
    assert (Vector.objects.count(), held_files()) == (2, [])


@pytest.mark.parametrize("many", [0, 10_000])
def test_undoing_twice_undoes_one_import(api, study, monkeypatch, many):
    send(api)
    send(api, "participant,case,likelihood\ncy,1,2\n")
    monkeypatch.setattr("survey.models.participant.MANY_JUDGMENTS", many)
    first, second = (one["id"] for one in api.get(IMPORTS).json()["results"])
    assert error_of(api.post(f"{IMPORTS}{first}/undo/"))[:2] == (400, "not_latest")
    asked = api.post(f"{IMPORTS}{second}/undo/")
    assert asked.status_code == (200 if many else 202)
    undone = followed(api, asked).json()
    assert (undone["state"], api.post(f"{IMPORTS}{second}/undo/").json()) == ("undone", undone)
    assert [one["state"] for one in api.get(IMPORTS).json()["results"]] == ["stored", "undone"]
    assert sorted(study.participants.values_list("key", flat=True)) == ["ann", "bo"]


def test_no_file_that_cannot_be_read_is_a_server_error(api, study):
    cases = send_cases(api, "id,cv\na,A nurse\nb,A baker\n", type="cv=text", role="cv=feature")
    forms = [
        ("/api/v1/case-sets/", "file", {"name": "other"}),
        ("/api/v1/case-sets/", "pictures", {"name": "other"}),
        (f"{cases['Location']}vectors/", "file", {"column": "cv", "model": "mine"}),
        *((IMPORTS, "file", {"kind": kind}) for kind in KINDS),
        *((IMPORTS, part, {"file": RATINGS}) for part in ("participants", "loop_map")),
        ("/api/v1/studies/", "definition", {"slug": "new"}),
        ("/api/v1/jobs/", "predictions", {"study": "trial", "kind": "audit"}),
    ]
    unreadable = [b"", b"\n", b"\x00\xff" * 9, b"PK\x03\x04x", b"$FL2x", b"\x93NUMPY", b"[{"]
    for (address, part, fields), content in product(forms, [*unreadable, zipped({})]):
        form = {name: upload(one) if name == "file" else one for name, one in fields.items()}
        form[part] = SimpleUploadedFile("sent", content)
        code, field = refusal_of(followed(api, api.post(address, form)))
        assert field == part, (address, part, content)
        assert code != "invalid" or not content or part == "definition"
    assert (CaseSet.objects.count(), Judgment.objects.count(), held_files()) == (2, 0, [])


def test_bad_fields_are_named_and_store_nothing(api, study):
    for reply, expected in [
        (api.post("/api/v1/case-sets/", {"name": "mine"}), ("required", "file")),
        (send_cases(api, pictures="/etc"), ("invalid", "pictures")),
        (send_cases(api, role="age"), ("bad_option", "role")),
        (send_cases(api, only="age"), ("bad_option", "only")),
        (send_cases(api, only="sex=male"), ("unknown_column", "only")),
        (send_cases(api, outcome="end"), ("unknown_column", "outcome")),
        (send_cases(api, type="years=number"), ("unknown_column", "type")),
        (send_cases(api, id="key"), ("unknown_column", "id")),
        (send(api, skip="phase=practice"), ("unknown_column", "skip")),
        (send(api, split="likelihood=kind"), ("unknown_column", "split")),
        (send(api, loop_map=upload("row,case\n1,1\n")), ("unknown_column", "loop_map")),
        (send_cases(api, id=["id", "age"]), ("invalid", "id")),
        (send(api, renames="a=b"), ("invalid", "renames")),
        (send(api, kind="ratings"), ("invalid", "kind")),
        (send(api, kind="comparisons", layout="long"), ("invalid", "layout")),
        (send(api, time_zone="Mars"), ("bad_option", "time_zone")),
        (send(api, RATINGS + "bo,3,often\n"), ("unknown_answer", "code")),
    ]:
        assert refusal_of(reply) == expected
    assert error_of(send(api, slug="absent", kind="demographics"))[0] == 404
    assert error_of(send(api, file=[upload(RATINGS) for _ in range(11)]))[:2] == (413, "too_large")
    assert (CaseSet.objects.count(), Judgment.objects.count(), held_files()) == (1, 0, [])


@pytest.mark.parametrize("by_worker", [False, True])
def test_an_import_stores_what_the_command_does(api, case_set, tmp_path, request, by_worker):
    if by_worker:
        request.getfixturevalue("large")
    asked = send(api, slug="sent", cases="made-up")
    assert asked.status_code == (202 if by_worker else 400)
    doubted = followed(api, asked)
    assert refusal_of(doubted) == ("no_question", "new_question")
    way = doubted.json()["doubts"][0]["ways"][0]
    done = followed(api, send(api, slug="sent", cases="made-up", new_question=way["values"]))
    assert done.status_code == (200 if by_worker else 201)

    options = ["--cases", "made-up", "--new-question", *way["values"]]
    said = run("import_judgments", "typed", saved(tmp_path, RATINGS), *options)
    assert stored("sent") == stored("typed") != {}
    assert [*done.json()["notes"], done.json()["note"]] == said.replace(
        "typed", "sent"
    ).splitlines()
    assert held_files() == []


def test_a_dry_run_counts_the_answers_and_stores_none(api, study):
    text = "participant,case,likelihood,release\nann,1,2,yes\nann,2,2,no\n"
    tried = send(api, text, dry_run="true")
    assert (tried.status_code, Judgment.objects.count()) == (200, 0)
    assert sorted(next(iter(tried.json()["tallies"].values())).values()) == [0, 0, 0, 0, 2]
    assert [doubt["ways"][0]["values"] for doubt in tried.json()["doubts"]] == [["release=bail"]]


def test_comparisons_demographics_and_models(api, study):
    triplets = "participant,anchor,left,right,chosen\nann,1,2,3,2\n"
    assert send(api, triplets, "alike", kind="comparisons").status_code == 201
    assert Comparison.objects.get().participant.study.slug == "alike"
    send(api)
    send(api, "participant,Age\nann,31\n", kind="demographics")
    assert list(study.participants.get(key="ann").demographics.values()) == ["31"]
    send(api, "participant,case,likelihood\nsome-model,1,2\n", origin="model")
    assert study.participants.get(origin="model").model_name == "some-model"


@pytest.mark.parametrize("by_worker", [False, True])
def test_a_repeated_import_adds_nobody_until_it_is_undone(api, study, owner, request, by_worker):
    """Nothing in this file tells that its respondents are there already."""
    if by_worker:
        request.getfixturevalue("large")
    wide = "likelihood_1,likelihood_2\n1,2\n3,4\n"

    def send_wide():
        return send(api, wide, unnamed="different")

    first, second = send_wide(), send_wide()
    assert first.json() == second.json()
    outcome = followed(api, first).json()
    assert (send_wide().json(), study.participants.count()) == (outcome, 2)
    Errand.objects.all().delete()  # as happens after an hour
    assert "already imported 4 judgments" in followed(api, send_wide()).json()["note"]
    assert study.participants.count() == 2
    undo_import(study=study, user=owner)
    followed(api, send_wide())
    assert (study.participants.count(), study.imports.count(), held_files()) == (2, 2, [])


def test_an_import_that_made_its_study_answers_the_same_again(api, case_set):
    first, again = (send(api, slug="new", cases="made-up", template="bail") for _ in range(2))
    assert (again.status_code, again.json()) == (201, first.json())


def test_an_import_is_read_again_under_a_new_design(api, study):
    assert "4 judgments" in send(api).json()["note"]
    add_protocol(study=study, instrument=study.protocol.instrument, version=2)
    assert "nothing new" in send(api).json()["note"]


def test_a_worker_finishes_what_a_dying_request_began(api, study, monkeypatch):
    with monkeypatch.context() as dying:
        dying.setattr("work.errands.run_claimed", lambda errand: None)
        send(api)
    retried = send(api)
    assert (retried.status_code, retried.json()["state"]) == (202, "running")
    Errand.objects.update(due_at=timezone.now() - timedelta(seconds=1))
    assert "4 judgments" in followed(api, retried).json()["note"]
    assert study.imports.count() == 1


def test_a_waiting_import_never_enters_a_study_that_another_has_made(
    api, large, make_study, make_researcher
):
    asked = send(api, cases="made-up", template="bail")
    assert "No worker is running" in asked.json()["note"]
    stranger = make_researcher("stranger")
    make_study(owner=stranger)
    assert error_of(api_client(stranger).get(asked["Location"]))[0] == 404
    assert refusal_of(followed(api, asked)) == ("slug_taken", "slug")
    assert not Judgment.objects.exists()


def test_a_fault_in_an_import_is_a_server_error(api, study, monkeypatch):
    monkeypatch.setattr("survey.domain.imports.from_options.plan_import", lambda **_: 1 / 0)
    assert error_of(send(api))[:2] == (500, "server_error")


def test_a_file_may_be_larger_than_any_other_body(api, study, settings):
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 1_000
    api = api_client(study.memberships.get().user)
    rows = "".join(f"person-{number},1,2\n" for number in range(100))
    assert send(api, RATINGS + rows).status_code == 201
    assert error_of(make(api, slug="a", definition="#" * 1_000))[:2] == (413, "too_large")


@pytest.mark.parametrize(
    ("command", "form"),
    [
        ("import_cases", "CaseFile"),
        *((f"import_{kind}", "AnswerFile") for kind in ("judgments", "comparisons")),
        ("import_demographics", "AnswerFile"),
    ],
)
def test_the_schema_has_a_field_for_each_option_of_a_command(command, form, api_schema):
    def options(name):
        parser = load_command_class("survey", name).create_parser("likewise", name)
        return {action.dest for action in parser._actions}

    own = options(command) - options("undo_import")  # which has just Django's, and the study
    assert len(own) > 3
    assert own <= api_schema["components"]["schemas"][f"{form}Request"]["properties"].keys()


@pytest.fixture(scope="module")
def api_schema():
    return SchemaGenerator().get_schema(public=True)
