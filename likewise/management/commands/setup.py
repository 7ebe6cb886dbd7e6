import secrets
from typing import Any

from django.db import connection, transaction

from likewise.accounts.models import User
from likewise.backups.schema import migrate_forward
from survey.management.base import ADMIN, LikewiseCommand


class Command(LikewiseCommand):
    help = "Prepare the database and the researcher `admin`. Safe to repeat."
    needs_setup = False

    def handle(self, *args: Any, **options: Any) -> None:
        # Cut short, `migrate` can leave tables that it has not recorded, and fail ever after.
        with connection.constraint_checks_disabled(), transaction.atomic():
            migrate_forward()
        if User.objects.filter(username=ADMIN).exists():
            self.say(
                f"The database is up to date. For a new password: likewise changepassword {ADMIN}"
            )
            return
        password = secrets.token_hex(10)
        User.objects.create_superuser(ADMIN, password=password)
        self.say("Made the first researcher. The password is shown only this once.")
        self.stdout.write(f"Username: {ADMIN}\nPassword: {password}")
