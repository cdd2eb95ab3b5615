"""The keyword arguments that the experiments share."""

import inspect
from dataclasses import fields

import pytest

import fleetsim
from fleetsim.experiments.options import ExperimentOptions


@pytest.mark.parametrize("name", ["odds", "tournament", "sweep", "balance", "tune"])
def test_every_keyword_is_declared_and_documented(name):
    function = getattr(fleetsim, name)
    parameters = inspect.signature(function).parameters
    unsupported_names = {"precision", "csv"} if name == "tune" else set()
    assert {field.name for field in fields(ExperimentOptions)} - parameters.keys() == unsupported_names
    assert all(parameter.kind != parameter.VAR_KEYWORD for parameter in parameters.values())
    documented_names = {line.strip(" *").partition(":")[0] for line in function.__doc__.splitlines()}
    assert parameters.keys() <= documented_names
