"""The `likewise` command, which is Django's `manage.py` under the product's name."""

import os
import sys

from django.core.management import execute_from_command_line


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "likewise.settings"
    execute_from_command_line(["likewise", *sys.argv[1:]])
