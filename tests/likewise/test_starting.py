import subprocess
import sys


def test_starting_imports_no_library_of_numbers(installation):
    """Every command and each of a server's processes would pay half a second for them."""
    script = "import django, sys; django.setup(); print({'numpy', 'pandas'} & set(sys.modules))"
    environment = {**installation.environment, "DJANGO_SETTINGS_MODULE": "likewise.settings"}

    assert subprocess.check_output([sys.executable, "-c", script], env=environment) == b"set()\n"
