"""Python imports this at start-up when its folder is on PYTHONPATH, in child processes too."""

from likewise import settings

settings.INSTALLED_APPS.append("tests.support.toy.apps.ToyConfig")
settings.ERRAND_MODULES.append("tests.support.roll_call_errand")
settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]  # as in the tests
