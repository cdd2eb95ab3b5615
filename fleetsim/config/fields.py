"""The pydantic base model and field types of input files. Each type accepts any unambiguous spelling of a value."""

from typing import Annotated, Any, NoReturn, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints

from fleetsim import limits
from fleetsim.formatting import format_value
from fleetsim.names import normalize_name

MAX_DESCRIPTION_LENGTH = 1000
READ_ONLY_MESSAGE = "loaded definitions cannot be changed; edit the result of Fleet.to_dict() and load that"


class ConfigModel(BaseModel):
    """An immutable table of an input file, which rejects unknown keys."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True
    )


class FrozenDict[Value](dict[str, Value]):
    """An immutable dict, since fleets share their definitions. Unlike a mapping proxy, it can be pickled."""

    def _reject_mutation(self, *_: object, **__: object) -> NoReturn:
        raise TypeError(READ_ONLY_MESSAGE)

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _reject_mutation

    def __reduce__(self) -> tuple[type[Self], tuple[dict[str, Value]]]:
        return type(self), (dict(self),)


def make_number_field(description: str, minimum: float, maximum: float, **field_options: Any) -> Any:
    """Declare a number with inclusive bounds. `field_options`, such as `default`, are passed to `pydantic.Field`."""
    return Field(description=description, ge=minimum, le=maximum, **field_options)


def _validate_plain_number(value: Any) -> Any:
    """Reject a boolean, which pydantic would convert to a number, and a string with a comma."""
    if isinstance(value, bool):
        raise ValueError(f"must be a number, not {format_value(value)}")
    if isinstance(value, str) and "," in value:
        raise ValueError(f"must be a number with a decimal point and no comma, not {format_value(value)}")
    return value


def _validate_pair(value: Any) -> Any:
    if isinstance(value, str) or not hasattr(value, "__len__") or len(value) != 2:
        raise ValueError("must be two numbers, as in [0, 200]")
    return value


def _wrap_scalar_in_list(value: Any) -> Any:
    return [value] if isinstance(value, str | int | float) else value


def _normalize_string(value: Any) -> Any:
    return normalize_name(value) if isinstance(value, str) else value


PlainNumber = BeforeValidator(_validate_plain_number)
OneOrMore = BeforeValidator(_wrap_scalar_in_list)
TwoNumbers = BeforeValidator(_validate_pair)
AnyCase = BeforeValidator(_normalize_string)
ReadOnly = AfterValidator(lambda table: FrozenDict(table))

Coordinate = Annotated[float, Field(ge=-1e6, le=1e6), PlainNumber]
CoordinatePair = Annotated[tuple[Coordinate, Coordinate], TwoNumbers]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=limits.MAX_NAME_LENGTH)]
Tags = Annotated[tuple[Annotated[Name, AfterValidator(normalize_name)], ...], OneOrMore]
