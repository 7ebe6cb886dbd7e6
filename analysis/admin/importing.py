"""Importing a replication package, and taking the steps of any large import on a worker."""

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponseBase, QueryDict
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.module_loading import import_string

from analysis.jobs.errands import Trip
from analysis.jobs.leases import still_held
from analysis.models import Errand
from analysis.sharing.archives import sha256_of
from analysis.sharing.package.importing import Rebuilt, import_package
from analysis.sharing.package.rerunning import launch_reruns
from survey.admin.access import refusals_on, researcher, researcher_view
from survey.admin.imports.steps import Onward, Visit, answer, take_on_worker, turned_away
from survey.admin.imports.uploads import GONE, is_large_file
from survey.domain.imports.pending import find_upload, hold_upload
from survey.domain.imports.storing import Watch, abandon
from survey.domain.imports.unfinished import is_unfinished
from survey.models import Import, Researcher, Role
from survey.rules.refusal import Refusal


class PackageForm(forms.Form):
    file = forms.FileField(label="Package", widget=forms.FileInput({"accept": ".zip"}))
    slug = forms.CharField(
        required=False,
        label="Short name for the study",
        help_text="Leave it empty to keep the package’s own.",
    )
    rerun = forms.BooleanField(required=False, initial=True, label="Run its analyses again")


@researcher_view
def upload_package(request: HttpRequest) -> HttpResponseBase:
    form = PackageForm(request.POST or None, request.FILES or None, initial=request.GET.dict())
    if form.is_valid():
        user, given = researcher(request), form.cleaned_data
        file = given.pop("file")
        if is_large_file(file):
            key = f"{sha256_of(file)} {given['slug']}"
            held = hold_upload(user=user, purpose="package", files=[file], state=given, large=True)
            return answer(request, rebuild, held, key=key)
        with refusals_on(form):
            rebuilt = import_package(file=file, user=user, slug=given["slug"])
            return _rerun(rebuilt, user, given["rerun"]).follow(request)
    context = {"title": "Import a replication package", "form": form}
    return TemplateResponse(request, "analysis/sharing/import.html", context)


def rebuild(visit: Visit) -> Onward:
    pending, user, given = visit.pending, visit.pending.user, visit.pending.state
    try:
        with pending.open() as file:
            rebuilt = import_package(file=file, user=user, slug=given["slug"], watch=visit.watch)
            onward = _rerun(rebuilt, user, given["rerun"])
    except Refusal as refusal:
        typed = {name: value or "" for name, value in given.items()}
        return turned_away(pending, reverse("admin:package-import", query=typed), refusal)
    pending.discard()
    return onward


def _rerun(rebuilt: Rebuilt, user: Researcher, is_wanted: bool) -> Onward:
    said = [(messages.SUCCESS, "The study is rebuilt from the package.")]
    for rerun in launch_reruns(rebuilt=rebuilt, user=user) if is_wanted else ():
        if rerun.obstacle:
            said.append((messages.WARNING, f"Could not run {rerun.name}. {rerun.obstacle}"))
    return Onward(reverse("admin:jobs", args=[rebuilt.study.slug]), said)


def take_step(
    trip: Trip, *, token: str, purpose: str, key: str, step: str, address: str, posted: str
) -> None:
    """The errand. If a worker died on it, what that one stored is first kept or taken back."""
    errand, user = trip.errand, trip.user
    own, study, earlier = Errand.objects.filter(pk=errand.pk), errand.study, errand.begun
    if study and not study.memberships.filter(user=user, role=Role.OWNER).exists():
        raise Refusal("Only a study’s owners can import into it.")
    if earlier and is_unfinished(earlier):
        abandon(record=earlier, with_study=study is None, user=user)
    pending = find_upload(user=user, token=token, purpose=purpose)

    @transaction.atomic
    def note_begun(record: Import) -> None:
        if not still_held(errand.unit).select_for_update().first():
            raise LookupError("Another worker has taken the import over.")
        own.update(begun=record)

    if earlier and Import.objects.filter(pk=earlier.pk, is_undone=False).exists():
        done = reverse("admin:import-done", args=[earlier.study.slug])
        onward = Onward(done, [(messages.SUCCESS, f"Imported {earlier.gain}.")])
        if pending:
            pending.discard()
    elif pending is None:
        raise Refusal(GONE)
    else:
        # Reading and checking take about as long as storing.
        watch = Watch(lambda share: trip.report((1 + share) / 2), note_begun)
        visit = Visit(pending, study, address, QueryDict(posted), watch)
        onward = take_on_worker(import_string(step), visit)
    own.filter(unit__in=still_held(errand.unit)).update(onward=onward)
