import gc
import os
import sys
from importlib import import_module

from django.conf import settings
from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "likewise.settings")

application = get_wsgi_application()

# Import every view now, not during someone's first request, and spare the garbage collector
# from walking all that again.
import_module(settings.ROOT_URLCONF)
gc.freeze()

# After each query a thread may wait this long for its turn, even while it holds a database lock
# that others queue for. The default is 5 ms.
sys.setswitchinterval(0.0005)
