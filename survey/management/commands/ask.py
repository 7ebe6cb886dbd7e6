import json
from argparse import ArgumentParser
from typing import Any

from django.db import transaction

from survey.domain.asking.planning import Plan
from survey.domain.asking.reporting import RunReport
from survey.domain.asking.runs import cancel_run, plan_run, start_run
from survey.domain.asking.sending import carry_out
from survey.domain.asking.servers import Server, all_servers
from survey.management.base import LikewiseCommand, admin_user, find_study
from survey.models import ModelRun
from survey.rules.asking import Asking
from survey.rules.prompts import text_of
from survey.rules.refusal import Refusal
from work.leases import claim

# Any other option takes one value, which `Asking` checks.
SHAPES: dict[str, dict[str, Any]] = {
    "cases": {"choices": ["sample", "all"]},
    "change": {"action": "append", "metavar": "COLUMN"},
    "without_pictures": {"action": "store_true"},
}


class Command(LikewiseCommand):
    help = "Have a language model answer a study. Run it again to resume."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--yes", action="store_true", help="Send it, and do not only say what.")
        parser.add_argument("--server", default="", help="By name, in place of LIKEWISE_MODEL_URL.")
        for name, field in Asking.model_fields.items():
            flag = name if field.is_required() else f"--{name.replace('_', '-')}"
            usual = f" Default: {field.default}." if field.default and flag != name else ""
            parser.add_argument(flag, help=f"{field.description}{usual}", **SHAPES.get(name, {}))

    def handle(self, *args: Any, **options: Any) -> None:
        study, server = find_study(options["slug"]), _find_server(options["server"])
        given = {name: options[name] for name in Asking.model_fields if options[name] is not None}
        plan = plan_run(study=study, asking=Asking.parse(given))
        summary = "\n".join(plan.summary(server.destination))
        if not options["yes"]:
            self._show(plan)
            self.stdout.write(f"{summary}\nNothing was sent. To send it, add --yes.")
            return
        self.say(summary)
        run = self._send(plan, server)
        self.stdout.write(RunReport(run).finding)
        if run.state != ModelRun.State.DONE:
            why = run.note or "Another has taken it over, or the database was lost."
            raise Refusal(f"{why}\nEvery reply is stored. Run the command again to go on.")

    def _show(self, plan: Plan) -> None:
        for heading, body in plan.examples.items():
            self.stdout.write(f"== {heading} ==\n\n")
            for message in body["messages"]:
                self.stdout.write(f"[{message['role']}]\n{text_of(message['content'])}\n\n")
            schema = json.dumps(body["response_format"], ensure_ascii=False)
            self.stdout.write(f"[response_format]\n{schema}\n\n")

    def _send(self, plan: Plan, server: Server) -> ModelRun:
        """In this process, since a worker may lack its environment."""
        user, self._tenths = admin_user(), 0
        with transaction.atomic():
            queued = start_run(plan=plan, server=server, user=user)
            run = claim(ModelRun.objects.all(), queued.pk)
        assert run, "no worker could see it yet"
        try:
            carry_out(run, self._report)
        except KeyboardInterrupt:
            cancel_run(run=run, user=user)
            raise
        if (ended := ModelRun.objects.filter(pk=run.pk).first()) is None:
            raise Refusal("The model has just been removed.")
        return ended

    def _report(self, done: int, total: int) -> None:
        if (tenths := 10 * done // total) > self._tenths:
            self._tenths = tenths
            self.say(f"{tenths}0%")


def _find_server(name: str) -> Server:
    if name in (servers := all_servers()):
        return servers[name]
    known = f", or give --server {' or '.join(filter(None, servers))}" if any(servers) else ""
    fault = f"There is no server “{name}”. " if name else ""
    raise Refusal(f"{fault}Set LIKEWISE_MODEL_URL to a server’s address, ending in /v1{known}.")
