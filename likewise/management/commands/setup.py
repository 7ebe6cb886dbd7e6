import secrets
from typing import Any

from django.core.management import call_command

from likewise.accounts.models import User
from survey.management.base import ADMIN, LikewiseCommand


class Command(LikewiseCommand):
    help = "Prepare the database and the researcher `admin`. Safe to repeat."
    needs_setup = False

    def handle(self, *args: Any, **options: Any) -> None:
        call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
        if User.objects.filter(username=ADMIN).exists():
            self.say(f"Already set up. For a new password: likewise changepassword {ADMIN}")
            return
        password = secrets.token_hex(10)
        User.objects.create_superuser(ADMIN, password=password)
        self.say("Made the first researcher. The password is shown only this once.")
        self.stdout.write(f"Username: {ADMIN}\nPassword: {password}")
