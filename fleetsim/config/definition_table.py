"""A read-only table of definitions, layered over another without copying it."""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import NoReturn

from fleetsim.config.fields import READ_ONLY_MESSAGE
from fleetsim.errors import InputError
from fleetsim.names import SuggestionIndex, normalize_name


class DefinitionTable[Value](Mapping[str, Value]):
    """A mapping in which `entries` shadow the definitions of `outer` that have the same name, in any letter case.

    `transform` is applied to each definition as it is read, so creating a layer costs only as much as its `entries`.
    While a file's faults are collected, an invalid definition is None: its name resolves, but it has no value.
    """

    def __init__(
        self,
        entries: Mapping[str, Value | None] | None = None,
        outer: DefinitionTable[Value] | None = None,
        transform: Callable[[Value], Value] | None = None,
    ) -> None:
        self._entries = entries or {}
        self._spellings = {normalize_name(name): name for name in self._entries}
        self._outer = outer
        self._transform = transform

    def __getitem__(self, name: str) -> Value:
        value = self._entries.get(name)
        if self._outer is not None and isinstance(name, str) and not self.has_local_entry(name):
            value = self._outer[name]
        if value is None:
            raise KeyError(name)
        return self._transform(value) if self._transform else value

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and self.find_name(name) == name

    def __iter__(self) -> Iterator[str]:
        return (name for name, _ in self.iterate_entries())

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __repr__(self) -> str:
        return repr(dict(self))

    def __setitem__(self, name: str, value: Value) -> NoReturn:
        raise TypeError(READ_ONLY_MESSAGE)

    def iterate_entries(self) -> Iterator[tuple[str, Value | None]]:
        """Yield the visible entries of every layer, outermost first, without applying `transform`."""
        if self._outer is not None:
            yield from (entry for entry in self._outer.iterate_entries() if not self.has_local_entry(entry[0]))
        yield from self._entries.items()

    def get_stored(self, name: str) -> Value:
        """Return `self[name]`, but without applying `transform` to an entry of this layer."""
        return self._entries.get(name) or self[name]

    def has_local_entry(self, name: str) -> bool:
        """Return whether this layer, rather than an outer one, has an entry for `name`."""
        return normalize_name(name) in self._spellings

    def find_name(self, name: str) -> str | None:
        """Return `name` as its definition spells it, or None if there is no such definition."""
        spelling = self._spellings.get(normalize_name(name))
        return self._outer.find_name(name) if spelling is None and self._outer is not None else spelling

    def resolve_name(self, name: str, noun: str) -> str:
        """Return `name` as its definition spells it, or raise `InputError` that suggests a similar `noun`."""
        if (spelling := self.find_name(name)) is None:
            raise InputError(f"there is no {noun} '{name}'{self._suggestions.format_suggestion(name)}")
        return spelling

    @cached_property
    def _suggestions(self) -> SuggestionIndex:
        return SuggestionIndex(self)
