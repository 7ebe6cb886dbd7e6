"""Everything that programs may rely on, a line each."""

import inspect
import re
from importlib import import_module
from pathlib import Path

from django.core.management import get_commands, load_command_class
from drf_spectacular.generators import SchemaGenerator

import likewise.settings
import survey.datasets.sources
from analysis.kinds.registry import KINDS, find_kind
from analysis.learners import LEARNERS
from survey.exports.catalogue import exports_for
from survey.management.base import LikewiseCommand
from survey.models import Role
from tests.support.routes import named_routes

PUBLIC_MODULES = ("analysis.metric_learning", "analysis.trained", "moew", "moew.objectives")
INTERNAL_COMMANDS = {"worker"}


def surface():
    return {*commands(), *variables(), *routes(), *python_names(), *choices(), *api_fields()}


def commands():
    for name, app in get_commands().items():
        if app in ("likewise", "survey") and name not in INTERNAL_COMMANDS:
            yield f"command {name}"
            parser = load_command_class(app, name).create_parser("likewise", name)
            flags = {flag for action in parser._actions for flag in action.option_strings}
            for flag in flags - {"-h", "-v", "--help", *LikewiseCommand.suppressed_base_arguments}:
                yield f"command {name} {flag}"


def variables():
    for module in (likewise.settings, survey.datasets.sources):
        source = Path(module.__file__).read_text()
        for name in re.findall(r'(?:env\.\w+|environ\.get)\("(\w+)"', source):
            yield f"variable {name}"


def routes():
    for route in named_routes():
        if not route.name.startswith("admin:") or route.name == "admin:index":
            yield f"route {re.sub('<[^>]+>', '*', route.pattern)}"


def python_names():
    for module in map(import_module, PUBLIC_MODULES):
        for name in module.__all__:
            yield from _members(f"python {module.__name__}.{name}", getattr(module, name))


def _members(path, value):
    yield path
    if not _is_ours(value):
        return
    if inspect.isclass(value):
        for name, member in inspect.getmembers(value):
            if not name.startswith("_") and _is_ours(function := getattr(member, "fget", member)):
                yield from _members(f"{path}.{name}", function)
    if not (inspect.isclass(value) and issubclass(value, BaseException)):
        names = (name for name in inspect.signature(value).parameters if name != "self")
        yield from (f"{path}({name})" for name in names)


def _is_ours(value):
    is_code = inspect.isclass(value) or inspect.isroutine(value)
    return is_code and str(getattr(value, "__module__", "")).startswith(("analysis", "moew"))


def choices():
    yield from (f"export {table}" for table in exports_for(Role.OWNER))
    yield from (f"learner {key}" for key in LEARNERS)
    for key in KINDS:
        yield f"analysis {key}"
        yield from (f"analysis {key} {name}" for name in find_kind(key).form.base_fields)


def api_fields():
    schema = SchemaGenerator().get_schema(public=True)
    for name, component in schema["components"]["schemas"].items():
        yield from (f"api {name}.{field}" for field in component.get("properties", {}))
    for path, operations in schema["paths"].items():
        for method, operation in operations.items():
            yield f"api {method.upper()} {path}"
            for parameter in operation.get("parameters", []):
                if parameter["in"] == "query":
                    yield f"api {method.upper()} {path}?{parameter['name']}"
