"""What every `likewise` command shares."""

import os
import sys
from typing import Any

from django.contrib.auth import get_user_model
from django.core.exceptions import PermissionDenied
from django.core.management.base import BaseCommand, CommandError
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor

from survey import disk
from survey.models import Researcher, Study
from survey.rules.refusal import Refusal

ADMIN = "admin"


class LikewiseCommand(BaseCommand):
    """A command whose refusals are a plain message on standard error, with no traceback."""

    requires_system_checks = ()
    needs_setup = True
    suppressed_base_arguments = {
        *("--version", "--verbosity", "--settings", "--pythonpath"),
        *("--traceback", "--no-color", "--force-color"),
    }

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            if self.needs_setup and _has_pending_migrations():
                raise Refusal("The database is not set up for this release. Run `likewise setup`.")
            return super().execute(*args, **options)
        except (Refusal, PermissionDenied) as refusal:
            raise CommandError(refusal) from None
        except OperationalError as error:
            cause = disk.FULL if disk.is_cause_of(error) else error
            raise CommandError(f"The database could not be used: {cause}") from None
        except BrokenPipeError:  # the reader, such as `head`, has all that it wants
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return None
        except OSError as error:
            raise CommandError(f"{error.filename or 'Failed'}: {error.strerror or error}") from None

    def say(self, message: str) -> None:
        """Report progress, which goes to standard error so that results can be piped."""
        self.stderr.write(message, style_func=str)


def admin_user() -> Researcher:
    """The researcher that commands act as."""
    if user := get_user_model().objects.filter(username=ADMIN).first():
        return user
    raise Refusal(f"There is no researcher named {ADMIN}. Run `likewise setup`.")


def find_study(slug: str) -> Study:
    """Any study: whoever can run commands can read the whole database anyway."""
    if study := Study.objects.filter(slug=slug).first():
        return study
    known = ", ".join(Study.objects.order_by("slug").values_list("slug", flat=True))
    raise Refusal(f"There is no study “{slug}”." + (f" Choose from {known}." if known else ""))


def _has_pending_migrations() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))
