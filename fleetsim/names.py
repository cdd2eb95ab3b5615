"""Name lookup that ignores letter case and treats `-` as `_`, with suggestions for unknown names."""

import difflib
import unicodedata
from bisect import bisect
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from fleetsim import limits
from fleetsim.errors import Fault, InputError
from fleetsim.formatting import format_value, quote_key

MAX_LISTED_NAMES = 16  # in one message
MAX_FULL_SCAN = 64  # choices that a `SuggestionIndex` compares one by one
NEIGHBOR_COUNT = 4  # that it compares on each side of a name, in each sort order
MAX_COMPARED_LENGTH = 100  # characters of an unknown name, which bounds the time of a comparison
COPY_SUFFIX_LENGTH = 8  # characters reserved for the `-2` of a duplicate name


def normalize_name(name: str) -> str:
    """Return the form in which names are compared."""
    return unicodedata.normalize("NFKC", name).strip().casefold().replace("-", "_")


def format_names(names: Sequence[str], separator: str = ", ") -> str:
    """Join `names` for a message, truncated to `MAX_LISTED_NAMES`."""
    return separator.join(names if len(names) <= MAX_LISTED_NAMES else [*names[:MAX_LISTED_NAMES], "…"])


def format_suggestion(name: str, choices: Iterable[str]) -> str:
    """Return the suffix of a message about the unknown `name`: the closest of `choices`, or else a list of them."""
    return SuggestionIndex(choices).format_suggestion(name)


class SuggestionIndex:
    """Suggests a choice for each of many unknown names, in logarithmic time.

    A misspelling usually keeps a long prefix or suffix, so among many choices it compares only the name's neighbors
    in sorted order, and in the sorted order of the reversed names.
    """

    def __init__(self, choices: Iterable[str]) -> None:
        self._spellings = {normalize_name(choice): choice for choice in choices}
        self._by_prefix = sorted(self._spellings)
        self._by_suffix = sorted(name[::-1] for name in self._spellings)
        self._listing = format_names([*self._spellings.values()])

    def format_suggestion(self, name: str) -> str:
        """Return the suffix of a message about the unknown `name`: the closest choice, or else a list of them."""
        normalized = normalize_name(name)[:MAX_COMPARED_LENGTH]
        candidates = self._by_prefix
        if len(candidates) > MAX_FULL_SCAN:
            by_suffix = [neighbor[::-1] for neighbor in _get_neighbors(self._by_suffix, normalized[::-1])]
            candidates = [*{*_get_neighbors(self._by_prefix, normalized), *by_suffix}]
        if matches := difflib.get_close_matches(normalized, candidates, n=1):
            return f"; did you mean '{self._spellings[matches[0]]}'?"
        return f"; choose from {self._listing}" if self._spellings else ""


def _get_neighbors(sorted_names: list[str], name: str) -> list[str]:
    index = bisect(sorted_names, name)
    return sorted_names[max(index - NEIGHBOR_COUNT, 0) : index + NEIGHBOR_COUNT]


def resolve_name(name: str, choices: Collection[str], noun: str) -> str:
    """Return the choice that matches `name`, spelled as it was defined, or raise an `InputError` about the `noun`."""
    if name in choices:
        return name
    normalized = normalize_name(name)
    for choice in choices:
        if normalize_name(choice) == normalized:
            return choice
    raise InputError(f"there is no {noun} '{name}'{format_suggestion(name, choices)}")


def require_table(value: object) -> Mapping[str, Any]:
    """Return `value` if it is a mapping whose keys are distinct names, or raise `InputError`."""
    if not isinstance(value, Mapping):
        hint = ", written with one pair of brackets" if isinstance(value, list) else ""
        raise InputError(f"must be a table of keys and values{hint}, not {format_value(value)}")
    spellings: dict[str, str] = {}
    for key in value:
        if not isinstance(key, str):
            raise InputError(f"a key must be a string, not {format_value(key)}")
        first_spelling = spellings.setdefault(normalize_name(key), key)
        if first_spelling != key:
            raise InputError(Fault(f"repeats '{first_spelling}'", quote_key(key)))
    return value


def normalize_keys(value: object) -> dict[str, Any]:
    """Validate the table `value`, and return a copy with normalized keys."""
    return {normalize_name(key): item for key, item in require_table(value).items()}


def deduplicate_names(names: Iterable[str], reserved: Iterable[str] = ()) -> list[str]:
    """Return `names` in order, with `-2`, `-3` and so on appended to any that matches an earlier or `reserved` one."""
    used_names = set(map(normalize_name, reserved))
    copy_counts: dict[str, int] = {}
    unique_names = []
    for name in names:
        candidate = name
        while normalize_name(candidate) in used_names:
            copy_counts[name] = copy_counts.get(name, 1) + 1
            candidate = f"{name[: limits.MAX_NAME_LENGTH - COPY_SUFFIX_LENGTH]}-{copy_counts[name]}"
        used_names.add(normalize_name(candidate))
        unique_names.append(candidate)
    return unique_names
