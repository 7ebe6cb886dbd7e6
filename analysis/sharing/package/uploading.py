"""Rebuilding a study from a package that a researcher uploads, and running its analyses again."""

from typing import IO

from analysis.sharing.package.importing import import_package
from analysis.sharing.package.rerunning import launch_reruns
from survey.domain.imports.pending import Pending
from survey.domain.imports.reviewing import Imported, abandon_later, work_on_upload
from survey.domain.imports.storing import NO_CALLBACKS, Callbacks
from survey.models import Researcher
from survey.rules.refusal import Refusal
from work import errands
from work.models import Errand


def rebuild_study(
    *,
    file: IO[bytes],
    user: Researcher,
    slug: str,
    rerun: bool,
    callbacks: Callbacks = NO_CALLBACKS,
) -> Imported:
    """Any lines of the note after its first name the analyses that could not run."""
    rebuilt = import_package(file=file, user=user, slug=slug, callbacks=callbacks)
    lines = ["The study is rebuilt from the package."]
    for one in launch_reruns(rebuilt=rebuilt, user=user) if rerun else ():
        if one.obstacle:
            lines.append(f"Could not run {one.name}. {one.obstacle}")
    return Imported(note="\n".join(lines), study=rebuilt.study.slug)


@errands.register("rebuilding", "Your upload", on_failure=abandon_later)
def rebuild_large_study(errand: Errand, **found_by: str) -> str:
    def step(pending: Pending, callbacks: Callbacks) -> Imported:
        try:
            with pending.open() as file:
                done = rebuild_study(
                    file=file, user=errand.user, callbacks=callbacks, **pending.state
                )
        except Refusal:
            pending.discard()
            raise
        pending.discard()
        return done

    return work_on_upload(errand, "package", step)
