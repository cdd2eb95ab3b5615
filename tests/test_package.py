"""Every exported function, and every public method of an exported class, declares and documents its parameters."""

import inspect
import re
from annotationlib import Format

import pytest

import fleetsim


def collect_public_functions():
    """Return the exported functions and the public methods that fleetsim defines, keyed by qualified name."""
    functions = {}
    for name in fleetsim.__all__:
        exported = getattr(fleetsim, name)
        if inspect.isclass(exported):
            functions |= {f"{name}.{method_name}": method for method_name, method in iterate_public_methods(exported)}
        elif callable(exported):
            functions[name] = exported
    return functions


def iterate_public_methods(exported_class):
    for name in dir(exported_class):
        member = inspect.getattr_static(exported_class, name)
        if isinstance(member, classmethod | staticmethod):
            member = member.__func__
        if not name.startswith("_") and inspect.isfunction(member) and member.__module__.startswith("fleetsim."):
            yield name, member


def get_parameters(function):
    # An annotation may name a type that is imported only for type checkers.
    signature = inspect.signature(function, annotation_format=Format.STRING)
    return [parameter for name, parameter in signature.parameters.items() if name not in ("self", "cls")]


def parse_documented_parameters(docstring):
    """Return the names in the `Args:` section of a Google-style docstring."""
    section = re.search(r"^Args:\n((?: +.*\n?)+)", docstring, re.MULTILINE)
    return re.findall(r"^ {4}\*?(\w+): \S", section[1], re.MULTILINE) if section else []


PUBLIC_FUNCTIONS = collect_public_functions()


def test_both_functions_and_methods_are_collected():
    assert {"simulate", "odds", "Replay.frame", "Campaign.run", "Result.to_dict"} <= PUBLIC_FUNCTIONS.keys()


@pytest.mark.parametrize("function", PUBLIC_FUNCTIONS.values(), ids=PUBLIC_FUNCTIONS)
def test_each_parameter_is_documented(function):
    docstring = inspect.getdoc(function)
    assert docstring
    parameter_names = [parameter.name for parameter in get_parameters(function)]
    assert sorted(parse_documented_parameters(docstring)) == sorted(parameter_names)


@pytest.mark.parametrize("function", PUBLIC_FUNCTIONS.values(), ids=PUBLIC_FUNCTIONS)
def test_each_keyword_is_declared(function):
    assert not hasattr(function, "__signature__")
    assert inspect.Parameter.VAR_KEYWORD not in [parameter.kind for parameter in get_parameters(function)]
