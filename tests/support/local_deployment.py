"""A deployment that is prepared from the test's own process, since another is slow to start."""

import io
from contextlib import closing, contextmanager
from unittest import mock

from django.conf import settings
from django.core.management import call_command
from django.db import ConnectionHandler, connections
from django.test import override_settings
from environ import Env

from analysis.jobs.kinds import KINDS
from analysis.jobs.launching import launch_job
from survey.domain.design.case_sets import store_case_set
from survey.management.base import admin_user, find_study
from tests.support import made_up
from tests.support.deployment import Deployment


class LocalDeployment(Deployment):
    def __init__(self, home, **environment):
        super().__init__(home, **{"LIKEWISE_SECRET_KEY": settings.SECRET_KEY, **environment})

    @contextmanager
    def here(self):
        """Point this thread's Django at the deployment's database, files and Prolific."""
        own = connections["default"]
        connections["default"] = ConnectionHandler({"default": self._database()})["default"]
        try:
            with (
                closing(connections["default"]),
                override_settings(
                    MEDIA_ROOT=self.home / "files",
                    PROLIFIC_URL=self.environment["LIKEWISE_PROLIFIC_URL"],
                    PROLIFIC_TOKEN=self.environment["LIKEWISE_PROLIFIC_TOKEN"],
                ),
                mock.patch.dict(KINDS, toy="tests.support.toy.kind.TOY"),
            ):
                yield
        finally:
            connections["default"] = own

    def call(self, *arguments):
        """What the command prints."""
        with self.here():
            call_command(*map(str, arguments), stdout=(printed := io.StringIO()))
        return printed.getvalue()

    def make_study(self, slug="trial", cases=20, **changes):
        with self.here():
            owner, defendants = admin_user(), made_up.defendants(300)
            stored = store_case_set(
                name=slug, owner=owner, columns=made_up.COLUMNS, cases=defendants
            )
            made_up.bail_study(slug=slug, case_set=stored, owner=owner, cases=cases, **changes)

    def launch(self, *jobs, kind="toy", slug="trial"):
        with self.here():
            asked = {"study": find_study(slug), "kind": kind, "user": admin_user()}
            return [launch_job(**asked, parameters=parameters).pk for parameters in jobs]

    def _database(self):
        if url := self.environment["DATABASE_URL"]:
            return Env.db_url_config(url)
        return {**settings.DATABASE, "NAME": self.home / "likewise.sqlite3"}
