"""The `likewise` command, which is Django's `manage.py` under the product's name."""

import gc
import os
import sys

OWN_APPS = ("likewise", "survey")


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "likewise.settings"
    try:
        _run()
    except KeyboardInterrupt:
        print("Stopped.", file=sys.stderr)
        sys.exit(130)
    finally:
        gc.freeze()  # or Python ends by searching everything for cycles, several times over


def _run() -> None:
    # Imported here, so that Ctrl-C is caught while they load too.
    from django.core.management import execute_from_command_line

    from survey import disk

    if sys.argv[1:] in ([], ["-h"], ["--help"], ["help"]):
        return print(_overview())
    try:
        execute_from_command_line(["likewise", *sys.argv[1:]])
    except Exception as error:
        if not disk.is_cause_of(error):
            raise
        sys.exit(disk.FULL)


def _overview() -> str:
    """Django's own commands still run, but would bury the product's in this list."""
    import django
    from django.core.management import get_commands, load_command_class

    django.setup()
    own = {name: app for name, app in sorted(get_commands().items()) if app in OWN_APPS}
    lines = (f"  {name:21}{load_command_class(app, name).help}" for name, app in own.items())
    ending = "`likewise COMMAND --help` gives a command’s options."
    return "\n".join(["Usage: likewise COMMAND [OPTIONS]", "", *lines, "", ending])
