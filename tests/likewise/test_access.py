"""Every route, as every kind of caller. A new route is for owners alone until it is listed here."""

import re
from itertools import chain, product

import pytest
from django.contrib.messages import ERROR, get_messages
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction
from django.test import Client
from django.urls import reverse

from analysis.jobs.launching import launch_job
from analysis.jobs.results import Result
from likewise.accounts.tokens import grants_of
from survey.domain.design.case_sets import store_case_set
from survey.domain.errands import send_errand
from survey.exports.catalogue import all_exports
from survey.exports.exporting import make_workbook
from survey.exports.writers import FORMATS
from survey.models import Role
from survey.prolific.models import ProlificStudy
from tests.support.api import api_client
from tests.support.chat import ChatServer, ask, follows_position
from tests.support.jobs import fetch_when_ready, run_all_jobs
from tests.support.made_up import COLUMNS, defendants
from tests.support.mixed_study import BAIL_KINDS, SMALL_JOBS, mixed_study, recruiter_id, small_job
from tests.support.routes import named_routes, text_of
from work.files import write_file

OPEN_TO_ALL = {"admin:login", "api:schema", "api:docs", "manual:contents", "manual:page"}
# Routes that are about the caller's own things, or list only those.
ANY_RESEARCHER = {
    *("admin:index", "admin:logout", "admin:password_change", "admin:password_change_done"),
    *("admin:jsi18n", "admin:tokens", "admin:study-new", "admin:import-new", "admin:case-sets"),
    *("admin:case-set-upload", "admin:package-import", "api:studies", "api:jobs", "api:snapshots"),
    *("admin:import-comparisons-new", "api:case-sets"),
}
VIEWER = {
    *("admin:study", "admin:design", "admin:design-version", "admin:monitor", "admin:screening"),
    *("admin:monitor-figures", "admin:participants", "admin:participant", "admin:data"),
    *("admin:participant-search", "admin:case-set", "admin:report", "admin:jobs", "admin:job"),
    "admin:job-thumbnail",
    *("admin:job-progress", "admin:job-chart", "admin:job-table", "admin:job-file"),
    *("admin:job-page", "api:study", "api:job", "api:job-table", "api:job-chart", "api:job-file"),
    *("api:snapshot", "api:cases", "api:participants", "admin:report-contents"),
    *("admin:case-set-picture", "admin:models", "admin:model", "api:case-set", "api:report"),
}
ANALYST = {
    *(
        "admin:export",
        "admin:package",
        "admin:job-choose",
        "admin:job-launch",
        "admin:job-rename",
        "admin:job-start",
        "admin:job-again",
        "admin:job-cancel",
        "api:job-cancel",
    ),
    *("api:judgments", "api:comparisons", "api:export", "api:snapshot-file", "api:package"),
}
PAY_TERMS = re.compile(r"""[£"',]8\.50(?!\d)""")
UNCONFIRMED = "a_column_of_the_owners_upload"
CALLERS = ["anonymous", "participant", "outsider", "viewer", "analyst", "owner"]


def least_caller(route):
    for names, caller in [
        (OPEN_TO_ALL, "anonymous"),
        (ANY_RESEARCHER, "outsider"),
        (VIEWER, "viewer"),
        (ANALYST, "analyst"),
    ]:
        if route.name in names:
            return caller
    return "owner"


@pytest.fixture
def world(case_set, owner, owner_client, run_job):
    """A study with something to leak behind every address, and a function that makes those."""
    study, unfinished = mixed_study(case_set=case_set, owner=owner)
    summary, metrics = run_job(study, "summary"), run_job(study, "metrics", **SMALL_JOBS["metrics"])
    api_client(owner)
    upload = SimpleUploadedFile("cases.csv", f"id,{UNCONFIRMED}\n1,2\n2,3".encode())
    review = owner_client.post(reverse("admin:case-set-upload"), {"name": "more", "file": upload})
    link = ProlificStudy.objects.create(study=study, remote_id="1", content={"id": "1"})
    identity = study.identities.get(recruiter_id=recruiter_id(0))
    synced = link.submissions.create(
        identity=identity, remote_id="2", recruiter_id=recruiter_id(0), status="awaiting review"
    )
    usual = {
        "token": review.url.split("/")[-2],
        "slug": study.slug,
        "job_id": summary.public_id,
        "id": summary.public_id,
        "name": "accuracy",
        "table": "judgments",
        "format": "csv",
        "extension": "csv",
        "participant_id": identity.participant.public_id,
        "batch_id": study.batches.get().public_id,
        "submission_id": synced.public_id,
        "public_id": case_set.public_id,
        "grant_id": grants_of(owner).get().public_id,
        "object_id": owner.pk,
        "key": "likelihood",
        "kind": "summary",
        **{"place": 1, "number": 1, "version": 1, "group": "questions", "type_": "scale"},
        **{"content_type_id": 1, "app_label": "accounts"},
    }
    with ChatServer(follows_position) as server:
        usual["run_id"] = ask(study, server).public_id
    asked = {"study": study, "user": owner, "role": Role.OWNER}
    usual["errand_id"] = send_errand(make_workbook, **asked, table="judgments").public_id
    run_all_jobs()
    queued = launch_job(study=study, kind="summary", user=owner).public_id
    file = write_file("pictures/one.jpg", b"")
    picture = case_set.pictures.create(name="one.jpg", width=1, height=1, file=file)
    special = {
        "case-set-picture": {"public_id": picture.public_id},
        "job-cancel": {"job_id": queued, "id": queued},
        "case-set": {"id": case_set.public_id},
        "request": {"id": usual["errand_id"]},
        "page": {"name": "tutorial/"},
        "job-chart": {"format": "svg", "extension": "svg"},
        "job-file": {
            "job_id": metrics.public_id,
            "id": metrics.public_id,
            "name": "metric-pooled.json",
        },
        "job-page": {"job_id": metrics.public_id, "name": "explorer"},
        "snapshot": {"id": summary.snapshot.public_id},
        "snapshot-file": {"id": summary.snapshot.public_id},
        "design-block": {"key": "comparisons"},
        "design-condition": {"key": "plain"},
        "design-condition-remove": {"key": "plain"},
    }

    def address(route):
        values = usual | special.get(route.name.partition(":")[2], {})
        return reverse(route.name, kwargs={name: values[name] for name in route.arguments})

    return study, unfinished, address


def try_out(client, method, address):
    """The status and text of a request whose effects are undone."""
    with transaction.atomic():
        response = getattr(client, method)(address)
        is_sent_to_sign_in = response.get("Location", "").startswith(("/admin/login/", "/admin/?"))
        is_refused = any(note.level == ERROR for note in get_messages(response.wsgi_request))
        status = 401 if is_sent_to_sign_in else 403 if is_refused else response.status_code
        found = status, text_of(response)
        client.cookies.pop("messages", None)
        transaction.set_rollback(True)
    return found


@pytest.mark.slow
@pytest.mark.parametrize(
    # The owner reaches every page, and so every page's queries.
    "caller",
    [*CALLERS[:-1], pytest.param("owner", marks=pytest.mark.postgresql_too)],
)
def test_each_route_admits_only_those_it_should(
    caller, world, owner, make_researcher, make_study, client_of
):
    study, unfinished, address = world
    user = owner if caller == "owner" else None
    if caller in Role.values[:2]:
        user = make_researcher(caller, study, caller)
    elif caller == "outsider":
        user = make_researcher(caller)
        own = store_case_set(name="own", owner=user, columns=COLUMNS, cases=defendants(10))
        make_study("other", owner=user, case_set=own)
    browser = client_of(user) if user else Client()
    script = api_client(user) if user else Client()
    if caller == "participant":
        assert browser.get(unfinished.resume_path).status_code == 200
        script = Client(headers={"Authorization": f"Token {unfinished.token}"})

    secrets = [unfinished.token]
    if caller != "owner":
        secrets += [UNCONFIRMED, recruiter_id(0), study.protocol.instrument.codes.completed]
    if CALLERS.index(caller) < CALLERS.index("viewer"):
        secrets += [unfinished.key, study.jobs.first().public_id, study.case_set.public_id]

    faults, seen = [], ""
    for route in named_routes():
        if route.name.startswith("participant:") or route.name == "admin:logout":
            continue
        client = script if route.name.startswith("api:") else browser
        answers = [try_out(client, method, address(route)) for method in ("get", "post")]
        statuses = {status for status, _ in answers}
        seen += "".join(text for _, text in answers)
        is_allowed = CALLERS.index(caller) >= CALLERS.index(least_caller(route))
        # Listed routes must work. An owner's may need an upload, or a superuser.
        is_listed = least_caller(route) != "owner"
        if not is_allowed and not statuses <= {401, 403, 404, 405}:
            faults.append(("admitted", route.name, statuses))
        if is_allowed and is_listed and not statuses & {200, 202, 302, 400}:
            faults.append(("refused", route.name, statuses))
        if any(secret in text for _, text in answers for secret in secrets) or (
            caller != "owner" and any(PAY_TERMS.search(text) for _, text in answers)
        ):
            faults.append(("leaked", route.name, statuses))
    assert not faults, "\n".join(map(str, faults))
    assert (recruiter_id(0) in seen and UNCONFIRMED in seen) == (caller == "owner")


def downloads(study, browser, script):
    """Every file that these clients can get, by its address."""

    def of_study(name, *arguments):
        return reverse(name, args=[study.slug, *arguments])

    addresses = [of_study("admin:design-download", 1)]
    for table, format in product(all_exports(), FORMATS):
        addresses += [of_study(f"{site}:export", table, format) for site in ("admin", "api")]
    for job in study.jobs.all():
        result, id = Result(job), job.public_id
        addresses += [of_study("admin:job", id), reverse("api:job", args=[id])]
        addresses += [of_study("admin:job-table", id, name, "csv") for name in result.tables]
        addresses += [of_study("admin:job-file", id, name) for name in job.result_files]
    addresses += [
        reverse("api:snapshot-file", args=[one.public_id]) for one in study.snapshots.all()
    ]
    responses = {one: (script if "/api/" in one else browser).get(one) for one in addresses}
    for address in (of_study("admin:report"), of_study("admin:package")):
        if (asked := browser.post(address, {"snapshot": "now"})).status_code == 302:
            responses[address] = fetch_when_ready(browser, asked)
    return {address: text_of(one) for address, one in responses.items() if one.status_code == 200}


@pytest.mark.slow
def test_no_download_holds_more_than_its_reader_may_see(
    case_set, owner, run_job, make_researcher, client_of, charts_as_words
):
    study, _ = mixed_study(case_set=case_set, owner=owner)
    for kind in BAIL_KINDS:
        assert run_job(study, kind, **small_job(study, kind)).state == "done"
    ids = study.identities.values_list("recruiter_id", "submission_id")
    codes = [code for _, code in study.protocol.instrument.codes if code]
    tokens = study.participants.filter(origin="live").values_list("token", flat=True)
    secrets = {
        "ids": re.compile("|".join(chain(*ids))),
        "codes": re.compile("|".join(codes)),
        "pay": PAY_TERMS,
        "links": re.compile("|".join([*tokens, study.salt])),
    }

    def holders(user):
        files = downloads(study, client_of(user), api_client(user))
        assert len(files) > 50
        return {
            name: {
                address.split("/", 4)[-1] for address, text in files.items() if secret.search(text)
            }
            for name, secret in secrets.items()
        }

    for role in (Role.VIEWER, Role.ANALYST):
        assert holders(make_researcher(role, study, role)) == {name: set() for name in secrets}
    found = holders(owner)
    assert not found["links"]
    assert all("exports/" in address for address in found["ids"])
    assert any(address.endswith(".xlsx") for address in found["ids"])
    assert found["codes"] == {"design/versions/1.yaml"}
    assert {"package/", "report/"} < found["pay"]
    assert any(address.endswith(".gz") for address in found["pay"])
