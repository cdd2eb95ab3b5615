"""Validate tables, collect their faults, and translate pydantic's errors into messages for users."""

from collections.abc import Callable, Mapping, Sized
from dataclasses import dataclass, field, replace
from typing import Any, Self

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from fleetsim.errors import Fault, InputError, add_error_location
from fleetsim.formatting import format_value, quote_key
from fleetsim.names import format_suggestion, normalize_keys

MAX_FAULTS_PER_TABLE = 200  # more than a valid table has values
MAX_LIST_LENGTH = 10_000  # of a list of tables that has no lower limit

# What a value must be, by pydantic error type.
_EXPECTED_VALUES = {
    "float_type": "a number",
    "float_parsing": "a number",
    "finite_number": "a finite number",
    "int_type": "a whole number",
    "int_parsing": "a whole number",
    "int_from_float": "a whole number",
    "int_parsing_size": "a smaller number",
    "bool_type": "true or false",
    "bool_parsing": "true or false",
    "string_type": "text",
    "tuple_type": "a list",
    "dict_type": "a table",
    "greater_than": "more than {gt:,.12g}",
    "greater_than_equal": "at least {ge:,.12g}",
    "less_than": "less than {lt:,.12g}",
    "less_than_equal": "at most {le:,.12g}",
    "string_too_short": "at least one character",
    "string_too_long": "at most {max_length} characters",
}


class DependencyError(InputError):
    """A value cannot be built because one that it refers to is invalid. That one's faults are not repeated here."""


@dataclass
class FaultCollector:
    """Collects the faults of independent steps. As a context manager, it raises them together on exit."""

    key: str = ""  # the prefix of each fault's key
    _errors: list[InputError] = field(default_factory=list)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _type: object, exception: BaseException | None, _traceback: object) -> None:
        if self._errors and (exception is None or isinstance(exception, InputError)):
            errors = [*self._errors, exception] if exception else self._errors
            raise InputError(*dict.fromkeys(fault for error in errors for fault in error.faults)) from None

    def nest(self, key: str) -> Self:
        """Return a collector that adds its faults to this one, under `key`."""
        return replace(self, key=key)

    def add(self, fault: Fault) -> None:
        """Collect `fault`."""
        self._errors.append(InputError(replace(fault, key=self._add_key_prefix(fault.key))))

    def try_call[*Arguments, Value](
        self, key: str, function: Callable[[*Arguments], Value], *arguments: *Arguments
    ) -> Value | None:
        """Return `function(*arguments)`. If it raises `InputError`, collect its faults under `key` and return None."""
        try:
            with add_error_location(self._add_key_prefix(key)):
                return function(*arguments)
        except InputError as error:
            self._errors.append(InputError(*error.faults))  # without the traceback, which holds every frame
            return None

    def _add_key_prefix(self, key: str) -> str:
        return ".".join(filter(None, (self.key, key)))


def validate_table[Model: BaseModel](model: type[Model], table: Mapping[str, Any]) -> Model:
    """Return `table` as an instance of `model`, or raise `InputError` with all its faults."""
    try:
        return model.model_validate(table)
    except ValidationError as error:
        raise InputError(*_convert_errors(model, error.errors())) from None


def parse_valid_keys[Model: BaseModel](model: type[Model], table: Mapping[str, Any], **placeholders: object) -> Model:
    """Return an instance of `model` whose `model_fields_set` has only the valid keys of `table`, to find more faults.

    `placeholders` has a value for each required key. `model` must have no rule that relates two keys.
    """
    try:
        return model.model_validate(table)
    except ValidationError as error:
        valid_keys = table.keys() - {detail["loc"][0] for detail in error.errors()}
    instance = model.model_validate(placeholders | {key: table[key] for key in valid_keys})
    instance.model_fields_set.intersection_update(valid_keys)
    return instance


def find_key_faults(model: type[BaseModel], table: Mapping[str, Any]) -> list[Fault]:
    """Return the faults of the keys in an incomplete table, ignoring missing keys and rules that relate two keys."""
    try:
        model.model_validate(table)
    except ValidationError as error:
        details = [detail for detail in error.errors() if detail["loc"] and detail["type"] != "missing"]
        return _convert_errors(model, details)
    return []


def check_length(items: Sized, max_length: int) -> None:
    """Raise `InputError` if there are more than `max_length` items."""
    if len(items) > max_length:
        raise InputError(_format_length_fault(len(items), max_length))


def parse_table_list[Value](
    parent: Mapping[str, Any],
    key: str,
    parse_table: Callable[[dict[str, Any]], Value],
    max_length: int = MAX_LIST_LENGTH,
) -> list[Value]:
    """Apply `parse_table` to each table in the list `parent[key]`. The faults of all the tables are raised together."""
    tables = parent.get(key, ())
    with add_error_location(key):
        if not isinstance(tables, list | tuple):
            raise InputError("must be a list of tables; start each with its name in double brackets")
        check_length(tables, max_length)
    values: list[Value] = []

    def append_value(table: object) -> None:
        values.append(parse_table(normalize_keys(table)))

    with FaultCollector() as faults:
        for index, table in enumerate(tables):
            faults.try_call(f"{key}[{index + 1}]", append_value, table)
    return values


def _format_length_fault(length: int, max_length: int) -> str:
    return f"has {length:,} entries, over the limit of {max_length:,}"


def _convert_errors(model: type[BaseModel], details: list[ErrorDetails]) -> list[Fault]:
    # An invalid field also prevents the defaults that depend on it, which is not a separate fault.
    details = [detail for detail in details if detail["type"] != "default_factory_not_called"]
    details.sort(key=lambda detail: detail["type"] != "extra_forbidden")  # unknown keys first
    faults: list[Fault] = []
    for detail in details[:MAX_FAULTS_PER_TABLE]:
        error = detail.get("ctx", {}).get("error")
        if isinstance(error, InputError) and not detail["loc"]:  # from a model validator that reports several
            faults += error.faults
        else:
            faults.append(Fault(_format_cause(model, detail), _format_key(detail)))
    return faults


def _format_key(detail: ErrorDetails) -> str:
    parts = (f"[{part + 1}]" if isinstance(part, int) else f".{quote_key(part)}" for part in detail["loc"])
    return "".join(parts).removeprefix(".")


def _format_cause(model: type[BaseModel], detail: ErrorDetails) -> str:
    context = detail.get("ctx", {})
    value = detail["input"]
    match detail["type"]:
        case "extra_forbidden":
            keys = [key for key, field_info in model.model_fields.items() if not field_info.exclude]
            return f"unknown key{format_suggestion(str(detail['loc'][-1]), keys)}"
        case "missing":
            return "is required"
        case "literal_error":
            choices = context["expected"].replace(" or ", ", ").replace("'", "").split(", ")
            return f"cannot be {format_value(value)}{format_suggestion(str(value), choices)}"
        case "too_long":
            return _format_length_fault(context["actual_length"] or len(value), context["max_length"])
        case "value_error":
            return str(context["error"])
        case error_type if error_type in _EXPECTED_VALUES:
            return f"must be {_EXPECTED_VALUES[error_type].format(**context)}, not {format_value(value)}"
        case _:
            return detail["msg"]
