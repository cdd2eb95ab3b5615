"""Parse a profile's table of weights."""

from collections.abc import Iterator, Mapping

from fleetsim import limits
from fleetsim.config.expression import canonicalize_expression, parse_expression
from fleetsim.config.validation import FaultCollector, check_length
from fleetsim.errors import Fault, add_error_location
from fleetsim.formatting import quote_key
from fleetsim.names import require_table


def merge_weights(inherited: Mapping[str, object], table: object) -> dict[str, object]:
    """Return the `inherited` weights, overridden by those of `table`. Each key is validated and keeps its spelling."""
    entries = {canonicalize_expression(key): (key, value) for key, value in inherited.items()}
    new_weights = [*_flatten_weights(table)]
    check_length(new_weights, limits.MAX_WEIGHTS)  # before parsing, which would take seconds for thousands
    spellings: dict[str, str] = {}  # of the keys in `table`, by canonical form
    with FaultCollector() as faults:
        for key, value in new_weights:
            if faults.try_call(quote_key(key), parse_expression, key) is None:
                continue
            canonical_key = canonicalize_expression(key)
            if canonical_key in spellings:
                faults.add(Fault(f"repeats '{spellings[canonical_key]}'", quote_key(key)))
            spellings[canonical_key] = key
            entries[canonical_key] = (key, value)
    return dict(entries.values())


def _flatten_weights(table: object) -> Iterator[tuple[str, object]]:
    """Yield each term and its weight, rejoining the nested table that TOML makes of an unquoted `enemy.hull = 1`."""
    for key, value in require_table(table).items():
        if isinstance(value, Mapping) and value:
            with add_error_location(quote_key(key)):
                nested_table = require_table(value)
            for nested_key, weight in nested_table.items():
                yield f"{key.strip()}.{nested_key.strip()}", weight
        else:
            yield key.strip(), value
