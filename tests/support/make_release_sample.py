"""Write this release's stored formats to tests/released/VERSION/, for later releases to open.

python -m tests.support.make_release_sample
"""

import os
import sys
import tempfile
from importlib import import_module, metadata
from pathlib import Path

import django

if __name__ == "__main__":
    release = metadata.version("likewise").rpartition(".")[0]
    if (folder := Path(__file__).parents[1] / "released" / release).exists():
        sys.exit(f"{folder} is released. Raise the version in pyproject.toml, and `make install`.")
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(
            DJANGO_SETTINGS_MODULE="likewise.settings",
            LIKEWISE_HOME=home,
            LIKEWISE_STORAGE="",
            DATABASE_URL="",
        )
        django.setup()
        # By name, because it imports models, which need Django to be set up.
        import_module("tests.support.release_sample").write_sample(folder)
    for file in sorted(folder.iterdir()):
        print(f"{file.stat().st_size:>9,} {file}")
