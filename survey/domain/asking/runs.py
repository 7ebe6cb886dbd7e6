"""Starting, stopping and removing the run that asks a model."""

from django.db import transaction
from django.utils import timezone

from survey.domain.access import lock_study, log_activity, require_role
from survey.domain.asking.planning import Plan, make_plan
from survey.domain.asking.servers import Server
from survey.domain.design.revisions import changes_since
from survey.domain.fieldwork.erasure import remove_unpaid
from survey.domain.imports.unfinished import require_whole
from survey.domain.taking_part.respondents import Respondent, add_respondents
from survey.models import ModelRequest, ModelRun, Origin, Researcher, Role, Status, Study
from survey.rules.asking import Asking
from survey.rules.progress import ignore_progress
from survey.rules.prose import counted, listed
from survey.rules.refusal import Refusal
from survey.rules.shown import model_key


def plan_run(*, study: Study, asking: Asking) -> Plan:
    """Refuses answers that would be mixed with another rater's."""
    require_whole(study)
    name, run = asking.rater, study.model_runs.filter(name=asking.rater).first()
    own = list(run.participants.all()) if run else []
    keys = [model_key(name, arm) for arm in study.protocol.instrument.arms]
    if study.participants.filter(key__in=keys).exclude(pk__in=[one.pk for one in own]).exists():
        raise Refusal(
            f"The study already has a participant named “{name}”. Give this one another name.",
            code="name_taken",
            field="name",
        )
    if run and ModelRequest.objects.filter(participant__in=own).replies().exists():
        if differing := asking.differs_as_a_rater(run.asking):
            titles = (f"“{Asking.model_fields[one].title}”" for one in differing)
            raise _another(name, f"with another setting of {listed(titles)}")
        for protocol in {one.protocol for one in own} - {study.protocol}:
            changes = changes_since(protocol, study.protocol.instrument)
            if any(change.effect != "rescores" for change in changes):
                raise _another(name, f"under version {protocol.version} of the design")
    return make_plan(study.protocol, asking)


def _another(name: str, how: str) -> Refusal:
    return Refusal(
        f"“{name}” has answered {how}. Give this one another name, or remove that one first.",
        code="name_taken",
        field="name",
    )


@transaction.atomic
def start_run(*, plan: Plan, server: Server, user: Researcher) -> ModelRun:
    """Queue it. Whoever is sending for the same name loses their claim."""
    study, asking = lock_study(plan.protocol.study_id), plan.asking
    require_role(study=study, user=user, role=Role.OWNER)
    if study.protocol != plan.protocol:
        raise Refusal("The design has just changed. Look at what would be sent again.")
    fresh = {
        "options": asking.plain(),
        "server": server.name,
        "url": server.url,
        "asked_by": user,
        "asked_at": timezone.now(),
        "cap": plan.cap,
        "sent": 0,
        "conversations": plan.conversations,
        "conversations_done": plan.conversations - len(plan.to_hold),
        "note": "",
        "state": ModelRun.State.WAITING,
    }
    run, _ = study.model_runs.update_or_create(name=asking.rater, defaults=fresh)
    run.participants.update(protocol=plan.protocol, status=Status.STARTED, finished_at=None)
    present = set(run.participants.values_list("condition", flat=True))
    now = timezone.now()
    joining = [
        Respondent(model_key(run.name, arm), status=Status.STARTED, condition=arm, started_at=now)
        for arm in plan.protocol.instrument.arms
        if arm not in present
    ]
    run.participants.add(*add_respondents(study=study, respondents=joining, origin=Origin.MODEL))
    requests = counted(plan.requests, "request")
    log_activity(study=study, actor=user, text=f"Asked “{run}” at {server.url}: {requests}.")
    return run


def cancel_run(*, run: ModelRun, user: Researcher) -> None:
    require_role(study=run.study, user=user, role=Role.OWNER)
    if ModelRun.objects.filter(pk=run.pk).stop("It was cancelled."):
        log_activity(study=run.study, actor=user, text=f"Cancelled the asking of “{run}”.")


def remove_run(*, run: ModelRun, user: Researcher) -> None:
    """With the model's answers, prompts and replies, and the results that used them."""
    cancel_run(run=run, user=user)
    remove_unpaid(run.study, run.participants.all(), ignore_progress)
    log_activity(study=run.study, actor=user, text=f"Removed the language model “{run}”.")
    run.delete()
