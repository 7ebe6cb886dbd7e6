"""Everything that programs may rely on, a line each."""

import inspect
import re
from importlib import import_module
from pathlib import Path

import numpy as np
from django.core.management import get_commands, load_command_class
from drf_spectacular.generators import SchemaGenerator

import likewise.settings
import survey.datasets.sources
from analysis.jobs.kinds import KINDS, find_kind
from analysis.metric_learning import EuclideanMetric
from moew import MOEWClassifier, MOEWRegressor
from survey.exports.catalogue import exports_for
from survey.exports.writers import FORMATS
from survey.importers.judgments.layouts.registry import LAYOUTS
from survey.management.base import LikewiseCommand
from survey.models import Role
from survey.rules.definition import template_names
from tests.support.routes import named_routes

PUBLIC_MODULES = (
    "analysis.fairness",
    "analysis.metric_learning",
    "analysis.trained",
    "moew",
    "moew.objectives",
)
# Programs get these from a method or a file.
NEVER_CONSTRUCTED = {"DenseModel", "Metric", "Run", "TrainedModel"}
# `serve` gives these to the worker that it starts.
INTERNAL_FLAGS = {"worker": {"--processes"}}


def surface():
    parts = (commands, variables, routes, python_names, fitted_attributes, choices, api_fields)
    return {line for part in parts for line in part()}


def commands():
    for name, app in get_commands().items():
        if app in ("likewise", "survey"):
            yield f"command {name}"
            parser = load_command_class(app, name).create_parser("likewise", name)
            flags = {flag for action in parser._actions for flag in action.option_strings}
            flags -= {"-h", "-v", "--help", *LikewiseCommand.suppressed_base_arguments}
            yield from (
                f"command {name} {flag}" for flag in flags - INTERNAL_FLAGS.get(name, set())
            )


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
    exported = {
        f"python {module.__name__}.{name}": getattr(module, name)
        for module in map(import_module, PUBLIC_MODULES)
        for name in module.__all__
    }
    for path, value in exported.items():
        yield path
        if inspect.isclass(value) and _is_ours(value):
            yield from _class_members(path, value, exported.values())
        elif _is_ours(value):
            yield from _arguments(path, value)


def fitted_attributes():
    X, y = np.random.default_rng(0).normal(size=(20, 2)), np.arange(20) % 2
    for path, estimator in {
        "analysis.metric_learning.MetricLearner": EuclideanMetric(),
        "moew.MOEWClassifier": MOEWClassifier(n_batches=1),
        "moew.MOEWRegressor": MOEWRegressor(n_batches=1),
    }.items():
        names = vars(estimator.fit(X, y))
        yield from (f"python {path}.{name}" for name in names if re.fullmatch("[a-z].*_", name))


def _class_members(path, cls, exported):
    """Its own, since what it inherits from an exported class is listed there."""
    bases = [base for base in cls.__mro__[1:] if any(base is other for other in exported)]
    yield from (f"{path} extends {base.__name__}" for base in bases)
    if not issubclass(cls, BaseException) and cls.__name__ not in NEVER_CONSTRUCTED:
        yield from _arguments(path, cls)
    for name, member in inspect.getmembers(cls):
        function = getattr(member, "fget", member)
        is_public = not name.startswith("_") or getattr(member, "__isabstractmethod__", False)
        is_inherited = any(_same_call(function, getattr(base, name, None)) for base in bases)
        if is_public and _is_ours(function) and not is_inherited:
            yield f"{path}.{name}"
            yield from _arguments(f"{path}.{name}", function)


def _same_call(function, other):
    return callable(other) and _is_ours(function) and _names(function) == _names(other)


def _arguments(path, function):
    """One that may be given by position keeps its position, and one with a default keeps one."""
    parameters = inspect.signature(function).parameters
    for place, name in enumerate(_names(function), start=1):
        parameter = parameters[name]
        position = f"{place}: " if parameter.kind == parameter.POSITIONAL_OR_KEYWORD else ""
        yield f"{path}({position}{name}{'=' * (parameter.default is not parameter.empty)})"


def _names(function):
    return [name for name in inspect.signature(function).parameters if name != "self"]


def _is_ours(value):
    is_code = inspect.isclass(value) or inspect.isroutine(value)
    return is_code and str(getattr(value, "__module__", "")).startswith(("analysis", "moew"))


def choices():
    named = {
        "export": exports_for(Role.OWNER),
        "format": FORMATS,
        "layout": LAYOUTS,
        "template": template_names(),
    }
    yield from (f"{what} {name}" for what, names in named.items() for name in names)
    for key in KINDS:
        yield f"analysis {key}"
        for name, field in find_kind(key).form.base_fields.items():
            yield f"analysis {key} {name}"
            if isinstance(offered := getattr(field, "choices", None), list):
                yield from (f"analysis {key} {name}={choice}" for choice, _ in offered)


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
