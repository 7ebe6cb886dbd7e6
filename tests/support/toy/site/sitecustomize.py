"""Python imports this at start-up when its folder is on PYTHONPATH, in child processes too."""

import gc

from likewise import settings

gc.set_threshold(50_000)  # as in tests/settings.py
settings.INSTALLED_APPS.append("tests.support.toy.apps.ToyConfig")
settings.ERRAND_MODULES.append("tests.support.roll_call_errand")
