"""Codecs, which convert between Python objects and the plain values that a save stores.

In the sparse encoding, which is format 1's, a map omits each key whose value equals its `StoredKey.sparse_default`.
"""

import inspect
from collections.abc import Callable
from functools import cache
from operator import attrgetter
from typing import Any, NamedTuple

from pydantic_core import CoreSchema, SchemaValidator, ValidationError, core_schema

from fleetsim.errors import InputError

REQUIRED = object()


class SaveCodec(NamedTuple):
    """The decoding schema and the encoder of one type. The last argument of each function is `is_sparse`."""

    build_schema: Callable[[bool], CoreSchema]
    encode: Callable[[Any, bool], Any]


class StoredKey(NamedTuple):
    """The key under which a map stores one attribute."""

    name: str  # as stored
    codec: SaveCodec
    sparse_default: object = REQUIRED  # in its encoded form


def decode_value(codec: SaveCodec, stored: object, *, is_sparse: bool = False) -> Any:
    """Convert `stored` to an object. Raise `InputError` for a missing or unknown key, or a value of the wrong type."""
    try:
        return _build_validator(codec, is_sparse).validate_python(stored)
    except ValidationError as error:
        detail = error.errors()[0]
        location = ".".join(map(str, detail["loc"])) or "a record"
        causes = {"missing": "is missing", "extra_forbidden": "is an unknown key"}
        cause = causes.get(detail["type"], f"is invalid: {detail['msg']}")
        raise InputError(f"the save is damaged: `{location}` {cause}") from None
    except RecursionError:
        raise InputError("the save is damaged: a record is nested too deeply") from None


@cache
def _build_validator(codec: SaveCodec, is_sparse: bool) -> SchemaValidator:
    return SchemaValidator(codec.build_schema(is_sparse))


def _encode_unchanged(value: Any, _: bool) -> Any:
    return value


def define_scalar(schema: CoreSchema) -> SaveCodec:
    """Return a codec for a value that msgpack stores unchanged."""
    return SaveCodec(lambda _: schema, _encode_unchanged)


def define_optional(inner: SaveCodec) -> SaveCodec:
    """Return a codec for None or a value of `inner`."""

    def encode_value(value: Any, is_sparse: bool) -> Any:
        return None if value is None else inner.encode(value, is_sparse)

    return SaveCodec(
        lambda is_sparse: core_schema.nullable_schema(inner.build_schema(is_sparse)),
        _encode_unchanged if inner.encode is _encode_unchanged else encode_value,
    )


def define_list(item: SaveCodec) -> SaveCodec:
    """Return a codec for a list."""
    return SaveCodec(
        lambda is_sparse: core_schema.list_schema(item.build_schema(is_sparse)),
        lambda values, is_sparse: [item.encode(value, is_sparse) for value in values],
    )


def define_tuple(item: SaveCodec) -> SaveCodec:
    """Return a codec for a tuple of any length."""
    return define_list(item)._replace(
        build_schema=lambda is_sparse: core_schema.tuple_schema([item.build_schema(is_sparse)], variadic_item_index=0)
    )


def define_dict(item: SaveCodec) -> SaveCodec:
    """Return a codec for a dict with string keys."""
    return SaveCodec(
        lambda is_sparse: core_schema.dict_schema(core_schema.str_schema(), item.build_schema(is_sparse)),
        lambda values, is_sparse: {name: item.encode(value, is_sparse) for name, value in values.items()},
    )


def define_reference(get_codec: Callable[[], SaveCodec]) -> SaveCodec:
    """Return a codec for a recursive type, whose codec is not defined yet."""
    return SaveCodec(
        lambda is_sparse: core_schema.no_info_plain_validator_function(
            lambda stored: _build_validator(get_codec(), is_sparse).validate_python(stored)
        ),
        lambda value, is_sparse: get_codec().encode(value, is_sparse),
    )


def define_row(factory: Callable[..., object], /, **columns: SaveCodec) -> SaveCodec:
    """Return a codec for an object stored as an array. `columns` are its attributes, in their stored order."""
    _check_attributes(factory, set(columns))
    get_values = attrgetter(*columns)
    encoders = [codec.encode for codec in columns.values()]

    def build_schema(is_sparse: bool) -> CoreSchema:
        schema = core_schema.tuple_schema([codec.build_schema(is_sparse) for codec in columns.values()])
        return core_schema.no_info_after_validator_function(
            lambda row: factory(**dict(zip(columns, row, strict=True))), schema
        )

    def encode_value(value: Any, is_sparse: bool) -> Any:
        return [encoder(item, is_sparse) for encoder, item in zip(encoders, get_values(value), strict=True)]

    is_flat = all(encoder is _encode_unchanged for encoder in encoders)
    return SaveCodec(build_schema, (lambda value, _: get_values(value)) if is_flat else encode_value)


def define_map(factory: Callable[..., object], /, **keys: StoredKey) -> SaveCodec:
    """Return a codec for an object stored as a map. `keys` gives each attribute's key, in their stored order."""
    _check_attributes(factory, set(keys))

    def build_schema(is_sparse: bool) -> CoreSchema:
        fields = {key.name: core_schema.typed_dict_field(_build_key_schema(key, is_sparse)) for key in keys.values()}
        return core_schema.no_info_after_validator_function(
            lambda stored: factory(**{attribute: stored[key.name] for attribute, key in keys.items()}),
            core_schema.typed_dict_schema(fields, extra_behavior="forbid"),
        )

    def encode_value(value: Any, is_sparse: bool) -> Any:
        items = ((key, key.codec.encode(getattr(value, attribute), is_sparse)) for attribute, key in keys.items())
        return {key.name: item for key, item in items if not (is_sparse and item == key.sparse_default)}

    return SaveCodec(build_schema, encode_value)


def _build_key_schema(key: StoredKey, is_sparse: bool) -> CoreSchema:
    schema = key.codec.build_schema(is_sparse)
    if is_sparse and key.sparse_default is not REQUIRED:
        return core_schema.with_default_schema(schema, default=key.sparse_default, validate_default=True)
    return schema


def _check_attributes(factory: Callable[..., object], attributes: set[str]) -> None:
    """Fail on import if a class gains, loses or renames a field and its codec does not."""
    if inspect.isclass(factory) and (mismatches := attributes ^ inspect.signature(factory).parameters.keys()):
        raise TypeError(f"the codec of {factory.__name__} does not match its fields: {sorted(mismatches)}")
