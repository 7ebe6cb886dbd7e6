"""A stand-in for Prolific on loopback. Given the schema, it checks every request and reply."""

import csv
import io
import json
import os
import re
import secrets
import ssl
import threading
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from decimal import Decimal
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import jwt
import pytest
import yaml
from cryptography.hazmat.primitives.asymmetric import rsa
from django.db.models import F

from survey.models import LedgerEntry, PayoutBatch, Restoration, Transfer
from survey.prolific import client, paying
from survey.prolific.client import Prolific
from survey.prolific.linking import link_study

TOKEN = "Zx9-a_made_up_token_for_the_stand_in-Q7"
WORKSPACE, PROJECT = "a1" * 12, "b2" * 12
PAY, SET_UP, APPROVE = "/pay/", "/bonus-payments/", "/bulk-approve/"
BUSY, TRIES_WHEN_BUSY = (429, {}), 3
MOVES = {
    ("UNPUBLISHED", "PUBLISH"): "ACTIVE",
    ("ACTIVE", "PAUSE"): "PAUSED",
    ("PAUSED", "START"): "ACTIVE",
    ("ACTIVE", "STOP"): "AWAITING REVIEW",
    ("PAUSED", "STOP"): "AWAITING REVIEW",
}
STARTED_AT, COMPLETED_AT = "2027-01-01T10:00:00Z", "2027-01-01T11:00:00Z"


def checked_stand_in():
    path = Path(os.environ.get("LIKEWISE_DATA", "")) / "prolific" / "openapi.yaml"
    if not path.is_file():
        pytest.skip("needs Prolific's schema: set LIKEWISE_DATA, as docs/contributing.md describes")
    return StandIn(path)


@cache
def _schema(path):
    from openapi_core import Config, OpenAPI  # slow to import, and few tests need it

    content = yaml.load(path.read_bytes(), yaml.CSafeLoader) | {"servers": [{"url": "/"}]}
    return OpenAPI.from_dict(content, config=Config(spec_validator_cls=None))


@cache
def signing_key():
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


def without_waiting(monkeypatch):
    monkeypatch.setattr(client, "PAUSES_BETWEEN_READS", (0, 0))
    monkeypatch.setattr(client, "PAUSES_WHEN_BUSY", (0,) * (TRIES_WHEN_BUSY - 1))
    monkeypatch.setattr(paying, "PAUSES_FOR_APPROVALS", (0, 0))
    # Each client would otherwise load every certificate.
    monkeypatch.setattr(ssl.SSLContext, "load_verify_locations", lambda *_, **__: None)


def an_hour_passes():
    for model, fields in [
        (Transfer, ["sent_at"]),
        (Restoration, ["at"]),
        (PayoutBatch, ["lines_shown_at", "confirmed_at", "paid_at"]),
        (LedgerEntry, ["shown_at", "created_at", "found_unpaid_at"]),
    ]:
        model.objects.update(**{name: F(name) - timedelta(minutes=61) for name in fields})


def with_fees(amount):
    return round(amount * 1.4)


def screen_out_code(reward, slots=5):
    action = {"action": "FIXED_SCREEN_OUT_PAYMENT", "fixed_screen_out_reward": reward}
    return {"code": "OUT", "code_type": "FIXED_SCREENOUT", "actions": [action | {"slots": slots}]}


def _screen_outs(study):
    actions = (one for code in study.get("completion_codes", ()) for one in code["actions"])
    none = {"fixed_screen_out_reward": 0, "slots": 0}
    return next((one for one in actions if "slots" in one), none)


def _window(items, query):
    start = int(query.get("offset", 0))
    return {"results": items[start : start + min(int(query.get("limit", 20)), 20)]}


class Refused(Exception):
    def __init__(self, status, detail):
        inner = {"status": status, "error_code": 140000, "title": "Error", "detail": detail}
        self.reply = status, {"error": inner}


@dataclass
class Fault:
    """What goes wrong with the next `times` calls whose path holds `path`."""

    path: str
    reply: tuple | None = None  # with none, the connection is dropped
    acts: bool = False  # whether the call takes effect first
    holds: bool = False  # whether it hangs until `released`
    answers: bool = False  # whether it then gets its true reply
    times: int = 1
    reached: threading.Event = field(default_factory=threading.Event)
    released: threading.Event = field(default_factory=threading.Event)


class StandIn:
    def __init__(self, schema=None):
        self.schema, self.violations = schema and _schema(schema), []
        self.token, self.currency, self.balance = TOKEN, "GBP", 1_000_000
        self.studies, self.submissions, self.bulks = {}, {}, {}
        self.workspaces = [{"id": WORKSPACE, "title": "Lab"}]
        self.projects = [{"id": PROJECT, "title": "Fairness", "type": "PRIVATE"}]
        self.calls, self.faults = [], []
        self.can_sign, self.approves_timed_out, self.most_per_page = True, True, 20
        self.unlisted = set()
        # What is of a kind named in `slow` is accepted, and done only at `catch_up`.
        self.slow, self._later = set(), []
        self._lock = threading.RLock()

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.stand_in = self
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        self.url = f"http://127.0.0.1:{self._server.server_port}/api/v1/"
        return self

    def __exit__(self, *_):
        for fault in self.faults:
            fault.released.set()
        self._server.shutdown()
        self._server.server_close()
        assert self.violations == []

    # What tests arrange and read

    def client(self, token=TOKEN):
        return Prolific(base=self.url, token=token)

    def fail(self, path, **how):
        self.faults.append(fault := Fault(path, **how))
        return fault

    def add_study(self, **fields):
        study = {"id": secrets.token_hex(12), "name": "On Prolific", "status": "ACTIVE"}
        study |= {"reward": 850, "total_available_places": 10, "project": PROJECT, **fields}
        self.studies[study["id"]] = study
        return study

    def link(self, study, user, **fields):
        with self.client() as api:
            remote_id = self.add_study(**fields)["id"]
            return link_study(study=study, api=api, remote_id=remote_id, user=user)

    def add_submission(self, study_id, status="AWAITING REVIEW", **fields):
        submission = {"id": secrets.token_hex(12), "participant": secrets.token_hex(12)}
        submission |= {"study_id": study_id, "status": "ACTIVE", "bonus_payments": []}
        submission |= {"started_at": STARTED_AT, **fields}
        self.submissions[submission["id"]] = submission
        self.move(submission, status)
        return submission

    def move(self, submission, status):
        """Give it a status, with all that follows from that on Prolific."""
        study, before = self.studies[submission["study_id"]], submission["status"]
        submission["status"] = status
        if status in ("AWAITING REVIEW", "APPROVED", "SCREENED OUT"):
            submission.setdefault("completed_at", COMPLETED_AT)
        if status == "SCREENED OUT":
            action = _screen_outs(study)
            submission["bonus_payments"].append(action["fixed_screen_out_reward"])
            if study["status"] == "ACTIVE" and self._tally(study)[status] >= action["slots"]:
                study["status"] = "PAUSED"
        elif before == "AWAITING REVIEW" and status in ("REJECTED", "RETURNED"):
            counts = self._tally(study)
            was_full = counts["APPROVED"] + counts[before] + 1 == study["total_available_places"]
            if was_full and study["status"] == "ACTIVE":
                study["status"] = "PAUSED"

    def three_weeks_pass(self):
        for one in self.submissions.values():
            if one["status"] == "AWAITING REVIEW":
                self.move(one, "APPROVED")

    def paid_for(self, submission):
        """All that its participant has received, without Prolific's fees."""
        reward = self.studies[submission["study_id"]]["reward"]
        bonuses = sum(submission["bonus_payments"])
        return bonuses + reward if submission["status"] == "APPROVED" else bonuses

    def link_for(self, submission, key=None, **claims):
        """Where Prolific would send this person."""
        study = self.studies[submission["study_id"]]
        ids = {"PROLIFIC_PID": submission["participant"], "STUDY_ID": study["id"]}
        ids["SESSION_ID"] = submission["id"]
        link = re.sub(r"\{\{%(\w+)%\}\}", lambda found: ids[found[1]], study["external_study_url"])
        if not study.get("is_external_study_url_secure"):
            return link
        usual = {"iss": "https://www.prolific.com", "exp": int(time.time()) + 120, "aud": link}
        usual |= {"sub": submission["id"], "prolific": ids | {"workspace_id": WORKSPACE}}
        token = jwt.encode(usual | claims, key or signing_key(), "RS256", {"kid": "one"})
        return f"{link}&prolific_token={token}"

    def catch_up(self):
        with self._lock:
            self.slow.clear()
            while self._later:
                self._later.pop(0)()

    def paid(self):
        """Each submission's status and bonuses, in the order of their arrival."""
        return [(one["status"], one["bonus_payments"]) for one in self.submissions.values()]

    def count(self, path, method="POST"):
        return sum(how == method and path in where for how, where, _ in self.calls)

    # The service

    def answer(self, method, address, headers, content):
        path, query = urlsplit(address).path, dict(parse_qsl(urlsplit(address).query))
        body = json.loads(content) if content else None
        with self._lock:
            self.calls.append((method, path, body))
            fault = next((one for one in self.faults if one.times and one.path in path), None)
            if fault:
                fault.times -= 1
            if not fault or fault.acts or fault.answers:
                reply = self._serve(method, path, query, headers, body)
                self._check(method, path, query, headers, content, reply)
        if not fault:
            return reply
        fault.reached.set()
        if fault.holds:
            fault.released.wait(120)
        return reply if fault.answers else fault.reply

    def _check(self, method, path, query, headers, content, reply):
        if not self.schema:
            return
        from openapi_core.testing import MockRequest, MockResponse

        asked = {"args": query, "headers": dict(headers), "data": content}
        request = MockRequest("http://127.0.0.1", method, path, **asked)
        try:
            self.schema.validate_request(request)
            # The schema lists no errors by path, and gives the export no content.
            if reply[0] < 400 and "demographic-export" not in path:
                response = MockResponse(json.dumps(reply[1]).encode(), reply[0])
                self.schema.validate_response(request, response)
        except Exception as error:
            self.violations.append((method, path, error, error.__cause__))

    def _serve(self, method, path, query, headers, body):
        ids = re.findall("[0-9a-f]{24}", path)
        route = re.sub("[0-9a-f]{24}", "*", path).removeprefix("/api/v1/")
        try:
            if headers.get("Authorization") != f"Token {self.token}":
                raise Refused(401, "Invalid token.")
            return self._route(method, route, ids[0] if ids else None, query, body)
        except KeyError:
            return Refused(404, "Not found.").reply
        except Refused as refused:
            return refused.reply

    def _route(self, method, route, id, query, body):
        match method, route:
            case "GET", "users/me/":
                return 200, {"id": "c3" * 12, "email": "researcher@example.org"}
            case "GET", "workspaces/":
                return 200, _window(self.workspaces, query)
            case "GET", "workspaces/*/projects/":
                return 200, _window(self.projects if id == WORKSPACE else [], query)
            case "GET", "workspaces/*/balance/":
                return 200, {"currency_code": self.currency, "available_balance": self.balance}
            case "GET", "/.well-known/study/jwks.json":
                key = jwt.algorithms.RSAAlgorithm.to_jwk(signing_key().public_key(), as_dict=True)
                return 200, {"keys": [key | {"kid": "one", "alg": "RS256", "use": "sig"}]}
            case "POST", "study-cost-calculator/":  # at the account's fees, not the workspace's
                return 200, {"total_cost": 1.5 * body["reward"] * body["total_available_places"]}
            case "GET", "studies/*/cost/":
                return 200, self._breakdown(self.studies[id], query.get("is_projected") == "true")
            case "GET", "projects/*/studies/":
                return 200, {"results": list(self.studies.values())}
            case "POST", "studies/":
                return 201, self.add_study(status="UNPUBLISHED", **body)
            case "GET", "studies/*/":
                return 200, self._settled(self.studies[id])
            case "PATCH", "studies/*/":
                return 200, self._update(self.studies[id], body)
            case "POST", "studies/*/transition/":
                return 200, self._move(self.studies[id], body["action"])
            case "GET", "studies/*/submissions/counts/":
                counts = self._tally(self.studies[id])
                return 200, {**counts, "TOTAL": counts.total()}
            case "POST", "studies/*/demographic-export/":
                return 200, self._demographics(id)
            case "GET", "submissions/":
                return 200, {"results": self._page(query)}
            case "GET", "submissions/*/":
                return 200, self.submissions[id]
            case "POST", "submissions/*/transition/":
                return 200, self._review(self.submissions[id], body)
            case "POST", "submissions/*/request-return/":
                self.submissions[id]["return_requested"] = "2027-01-01T12:00:00Z"
                return 200, self.submissions[id]
            case "POST", "submissions/bulk-approve/":
                return 200, self._approve(body["submission_ids"])
            case "POST", "submissions/bonus-payments/":
                return 201, self._set_up(body)
            case "POST", "bulk-bonus-payments/*/pay/":
                return 202, self._pay(self.bulks[id])
        raise KeyError(route)

    def _of(self, study_id):
        return [one for one in self.submissions.values() if one["study_id"] == study_id]

    def _tally(self, study):
        return Counter(one["status"] for one in self._of(study["id"]))

    def _settled(self, study):
        if study["status"] == "AWAITING REVIEW" and not self._tally(study)["AWAITING REVIEW"]:
            study["status"] = "COMPLETED"
        return study

    def _rewards(self, study):
        action = _screen_outs(study)
        screen_outs = action["fixed_screen_out_reward"] * action["slots"]
        return study["reward"] * study["total_available_places"] + screen_outs

    def _breakdown(self, study, is_projected):
        def parts(amount):
            amounts = {"rewards": amount, "fees": with_fees(amount) - amount, "tax": 0}
            return {k: {"amount": float(v), "currency": self.currency} for k, v in amounts.items()}

        so_far = study["reward"] * self._tally(study)["APPROVED"]
        bonuses = sum(sum(one["bonus_payments"]) for one in self._of(study["id"]))
        rewards = self._rewards(study) if is_projected else so_far
        return {"rewards": parts(rewards), "bonuses": parts(bonuses)}

    def _spend(self, amount):
        if amount > self.balance:
            raise Refused(400, ["Insufficient funds."])
        self.balance -= amount

    def _update(self, study, changes):
        if study["status"] != "UNPUBLISHED":
            raise Refused(400, "The study is published.")
        if changes.get("is_external_study_url_secure") and not self.can_sign:
            raise Refused(403, "This workspace cannot sign links.")
        study.update(changes)
        return study

    def _move(self, study, action):
        if (study["status"], action) not in MOVES:
            raise Refused(400, "That transition is not allowed.")
        if action == "PUBLISH":
            self._spend(with_fees(self._rewards(study)))
        study["status"] = MOVES[study["status"], action]
        return self._settled(study)

    def _page(self, query):
        size = min(int(query.get("page_size", 20)), self.most_per_page)
        start = (int(query.get("page", 1)) - 1) * size
        listed = [one for one in self._of(query["study"]) if one["id"] not in self.unlisted]
        if start and start >= len(listed):
            raise Refused(404, "Invalid page.")
        return [
            {name: one[name] for name in ("id", "status", "started_at")}
            | {name: one.get(name) for name in ("completed_at", "return_requested")}
            | {"participant_id": one["participant"], "study_code": one.get("entered_code")}
            | {"has_siblings": False, "ip": "192.0.2.7"}
            for one in listed[start : start + size]
        ]

    def _demographics(self, study_id):
        rows = [["Submission id", "Participant id", "Status", "Time taken", "Age", "Sex"]]
        for one in self._of(study_id):
            traits = ["CONSENT_REVOKED"] * 2 if one["status"] == "RETURNED" else ["34", "Female"]
            rows.append([one["id"], one["participant"], one["status"], "600", *traits])
        csv.writer(file := io.StringIO()).writerows(rows)
        return file.getvalue().encode()

    def _review(self, submission, body):
        status = {"APPROVE": "APPROVED", "REJECT": "REJECTED"}[body["action"]]
        allowed = {"AWAITING REVIEW", status}  # a repeat is ignored
        if self.approves_timed_out:
            allowed.add("TIMED-OUT")
        is_explained = len(body.get("message", "")) >= 100 and "rejection_category" in body
        if submission["status"] not in allowed or (body["action"] == "REJECT" and not is_explained):
            raise Refused(400, "That transition is not allowed.")
        self.move(submission, status)
        return submission

    def _approve(self, ids):
        def approve():
            for one in map(self.submissions.get, ids):
                if one["status"] == "AWAITING REVIEW":
                    self.move(one, "APPROVED")

        if len(ids) > 1_000:
            raise Refused(400, "Too many.")
        self._later.append(approve) if "approvals" in self.slow else approve()
        return "Bulk approve in progress"

    def _set_up(self, body):
        rows = [line.split(",") for line in body["csv_bonuses"].splitlines()]
        lines = [(who, int(Decimal(amount) * 100)) for who, amount in rows]
        own = {one["id"] for one in self._of(body["study_id"])}
        if len(lines) > 200 or any(who not in own or amount <= 0 for who, amount in lines):
            raise Refused(400, {"csv_bonuses": ["These lines are not valid."]})
        self.bulks[id := secrets.token_hex(12)] = lines
        total = sum(amount for _, amount in lines)
        return {"id": id, "amount": float(total), "total_amount": float(with_fees(total))}

    def _pay(self, lines):
        def pay():
            for who, amount in lines:
                self.submissions[who]["bonus_payments"].append(amount)

        self._spend(with_fees(sum(amount for _, amount in lines)))
        self._later.append(pay) if "bonuses" in self.slow else pay()
        return "The bonuses will be paid."


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def respond(self):
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply = self.server.stand_in.answer(self.command, self.path, self.headers, content)
        if reply is None:
            self.close_connection = True
            return
        status, body = reply
        is_file = isinstance(body, bytes)
        body = body if is_file else json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/csv" if is_file else "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PATCH = respond

    def handle(self):
        with suppress(ConnectionError):  # its caller was killed, or gave up
            super().handle()

    def log_message(self, *_):
        pass
