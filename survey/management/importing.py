"""What the commands that import answers share."""

from argparse import ArgumentParser

from survey.domain.imports.destination import Destination
from survey.domain.imports.judgment_imports import Plan, commit_import
from survey.management.base import LikewiseCommand
from survey.management.files import pair
from survey.models import Researcher, Study
from survey.rules.refusal import Refusal


def add_rename_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--rename",
        type=pair,
        metavar="OLD=NEW",
        help="what a column holds; OLD= leaves it out",
        action="append",
        default=[],
    )


def destination_named(slug: str, cases: str) -> Destination:
    """A study that keeps its design keeps its cases too. Any other has yet to be given them."""
    study = Study.objects.filter(slug=slug).first()
    destination = Destination.of(study) if study else Destination(slug, slug, None)
    if study and destination.study and cases not in ("", study.case_set.name):
        raise Refusal(f"The study {slug} uses the case set “{study.case_set}”, and not “{cases}”.")
    return destination


def carry_out(command: LikewiseCommand, plan: Plan, user: Researcher, *, dry_run: bool) -> None:
    for line in (*plan.preview.notes, *(f"Skipped. {what}" for what in plan.preview.skipped)):
        command.say(line)
    if not dry_run:
        commit_import(plan=plan, user=user)
    done, slug = "Would import" if dry_run else "Imported", plan.destination.slug
    where = slug if plan.destination.study else f"the new study {slug}"
    command.stdout.write(f"{done} into {where}: {plan.preview.gain}.")
