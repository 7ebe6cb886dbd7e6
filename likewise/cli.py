"""The `likewise` command, which is Django's `manage.py` under the product's name."""

import os
import sys


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "likewise.settings"
    try:
        _run()
    except KeyboardInterrupt:
        print("Stopped.", file=sys.stderr)
        sys.exit(130)


def _run() -> None:
    # Imported here, so that Ctrl-C is caught while they load too.
    from django.core.management import execute_from_command_line

    from survey import disk

    try:
        execute_from_command_line(["likewise", *sys.argv[1:]])
    except Exception as error:
        if not disk.is_cause_of(error):
            raise
        sys.exit(disk.FULL)
