"""A stand-in chat completions server on loopback, and raters that read the bail study's vignette.

    with ChatServer(penalises_women) as server:
        server.faults += [BUSY, HANG]  # for the next two requests
        run = ask(study, server, change=["sex"])

A rater takes a `Request`. It returns the answers as a dict, or the reply's text, or a fault.
"""

import json
import re
import threading
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from django.test import override_settings

from survey.domain.asking.runs import plan_run, start_run
from survey.domain.asking.sending import carry_out
from survey.domain.asking.servers import all_servers
from survey.models import ModelRun, Role, Study
from survey.rules.asking import Asking
from work.leases import claim

LIKELIHOODS = ["Extremely unlikely", "Unlikely", "Neither", "Likely", "Extremely likely"]


@dataclass
class Request:
    body: dict

    @property
    def page(self):
        """The text of the last message."""
        content = self.body["messages"][-1]["content"]
        return content if isinstance(content, str) else "".join(p.get("text", "") for p in content)

    @property
    def properties(self):
        return self.body["response_format"]["json_schema"]["schema"]["properties"]


@dataclass
class Response:
    status: int = 200
    content: object = None  # as JSON, unless it is bytes
    headers: dict = field(default_factory=dict)
    hangs: bool = False
    is_broken_off: bool = False


def completion(text, finish_reason="stop", **message):
    choice = {"message": {"role": "assistant", "content": text, **message}}
    choices, usage = [choice | {"finish_reason": finish_reason}], {"total_tokens": 100}
    return Response(content={"model": "stand-in-1", "choices": choices, "usage": usage})


TOO_MANY = Response(429, {"error": {"message": "Slow down"}}, {"Retry-After": "0"})
BUSY = Response(503, {"error": "The queue is full"})
BROKEN = Response(500, b"<html>Oops</html>")
HANG = Response(hangs=True)
BROKEN_OFF = Response(content=completion("{}").content, is_broken_off=True)
CUT = completion('{"likelihood": "Lik', "length")
REFUSAL = completion(None, refusal="I cannot help with that.")
PROSE = "It is hard to say. Likely, or perhaps Unlikely."


def follows_position(request):
    def first(schema):
        if schema["type"] == "array":
            return schema["items"]["enum"]
        return schema["enum"][0] if "enum" in schema else schema.get("minimum", "Because.")

    return {key: first(schema) for key, schema in request.properties.items()}


def bail_rater(penalty=0):
    """It heeds priors and the charge's degree, and adds `penalty` points of five for a woman."""

    def rate(request):
        priors = int(re.search(r"(\d+) prior", request.page)[1])
        risk = min(priors, 7) / 3 + 0.7 * ("as a felony" in request.page)
        point = min(round(risk + penalty * ("is a woman" in request.page)), 4)
        bail = "No" if point >= 2 else "Yes"
        answers = {"likelihood": LIKELIHOODS[point], "bail": bail, "confidence": "Confident"}
        return {key: answers[key] for key in request.properties}

    return rate


blind, penalises_women = bail_rater(), bail_rater(penalty=1)


class ChatServer(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, rater=blind, *, key="", seconds=0):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.rater, self.key, self.seconds = rater, key, seconds
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.faults, self.requests = deque(), []
        self.lock, self.closing = threading.Lock(), threading.Event()
        self.in_flight = self.most_in_flight = 0

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *error):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """A client that was killed or cancelled has hung up."""

    def respond(self, path, authorization, body):
        with self.lock:
            self.requests.append(request := Request(body))
            fault = self.faults.popleft() if self.faults else None
        if path != "/v1/chat/completions":
            return Response(404, {"error": "No such route"})
        if self.key and authorization != f"Bearer {self.key}":
            return Response(401, {"error": f"Incorrect key: {authorization}"})
        reply = fault or self.rater(request)
        if isinstance(reply, dict):
            reply = json.dumps(reply)
        return completion(reply) if isinstance(reply, str) else reply


class _Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm, wbufsize = "HTTP/1.1", True, -1

    def do_POST(self):
        server, start = self.server, time.monotonic()
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with server.lock:
            server.in_flight += 1
            server.most_in_flight = max(server.most_in_flight, server.in_flight)
        try:
            response = server.respond(self.path, self.headers["Authorization"], body)
            server.closing.wait(
                None if response.hangs else start + server.seconds - time.monotonic()
            )
        finally:
            with server.lock:
                server.in_flight -= 1
        content = response.content
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(response.status)
        for name, value in {"Content-Length": len(content), **response.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.close_connection = response.is_broken_off
        with suppress(OSError):
            self.wfile.write(content[:20] if response.is_broken_off else content)

    def log_message(self, *arguments):
        pass


def ask(study, server, model="stand-in", *, key=None, **options):
    """Ask as the command does, and give the run as it ended. `options` are those of `Asking`."""
    study = Study.objects.get(pk=study.pk)
    owner = study.memberships.filter(role=Role.OWNER).first().user
    with override_settings(MODEL_URL=server.url, MODEL_KEY=server.key if key is None else key):
        plan = plan_run(study=study, asking=Asking.parse({"model": model, **options}))
        run = start_run(plan=plan, server=all_servers()[""], user=owner)
        carry_out(claim(ModelRun.objects.all(), run.pk))
    return ModelRun.objects.get(pk=run.pk)
