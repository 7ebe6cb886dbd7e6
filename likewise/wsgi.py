import gc
import os
from importlib import import_module

from django.conf import settings
from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "likewise.settings")

application = get_wsgi_application()

# Import every view now, not during someone's first request, and spare the garbage collector
# from walking all that again.
import_module(settings.ROOT_URLCONF)
gc.freeze()
