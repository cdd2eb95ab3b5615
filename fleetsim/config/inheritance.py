"""Build one section of a file's definitions, each after its `base`."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from fleetsim import limits
from fleetsim.config.definition_table import DefinitionTable
from fleetsim.config.validation import FaultCollector
from fleetsim.errors import Fault, InputError
from fleetsim.formatting import quote_key
from fleetsim.names import format_names, normalize_keys, normalize_name


class ResolvedBase[Value](NamedTuple):
    """What a definition inherits from. The defaults describe a definition with no `base`."""

    definition: Value | None = None
    local_name: str | None = None  # set if the same file defines the base
    is_invalid: bool = False


type DefinitionBuilder[Value] = Callable[[str, dict[str, Any], ResolvedBase[Value]], Value]  # of name, table and base


def build_definitions[Value](
    section: Mapping[str, object],
    outer: DefinitionTable[Value],
    noun: str,
    build_definition: DefinitionBuilder[Value],
    faults: FaultCollector,
) -> dict[str, Value | None]:
    """Return the definitions of `section` in order. An invalid one is None, and its faults are added to `faults`."""
    tables = {name: faults.try_call(quote_key(name), _read_table, name, table) for name, table in section.items()}
    visible_names = DefinitionTable[Value](dict.fromkeys(section), outer)
    bases: dict[str, ResolvedBase[Value]] = {}
    for name, table in tables.items():
        base_name = table.pop("base", None) if table else None
        base = faults.try_call(f"{quote_key(name)}.base", _find_base, name, base_name, visible_names, outer, noun)
        bases[name] = base or ResolvedBase(is_invalid=True)

    definitions: dict[str, Value | None] = {}
    for descendant_name in tables:
        for name in reversed(_list_unbuilt_ancestry(descendant_name, bases, definitions, faults)):
            base = bases[name]
            if base.local_name is not None:
                definition = definitions.get(base.local_name)
                base = ResolvedBase(definition, base.local_name, is_invalid=definition is None)
            table = tables[name]
            definitions[name] = (
                None if table is None else faults.try_call(quote_key(name), build_definition, name, table, base)
            )
    return {name: definitions[name] for name in tables}


def _read_table(name: str, table: object) -> dict[str, Any]:
    if not 0 < len(name.strip()) <= limits.MAX_NAME_LENGTH:
        raise InputError(f"a name must have from 1 to {limits.MAX_NAME_LENGTH} characters, not {len(name.strip()):,}")
    return normalize_keys(table)


def _find_base[Value](
    name: str, base_name: object, visible_names: DefinitionTable[Value], outer: DefinitionTable[Value], noun: str
) -> ResolvedBase[Value]:
    """Resolve `base_name`. If it is the definition's own `name`, it means the outer definition that is replaced."""
    if base_name is None:
        return ResolvedBase()
    spelling = visible_names.resolve_name(str(base_name), noun)
    outer_name = outer.find_name(spelling)
    is_other_local_name = visible_names.has_local_entry(spelling) and normalize_name(spelling) != normalize_name(name)
    if outer_name is None or is_other_local_name:
        return ResolvedBase(local_name=spelling)
    definition = outer.get(outer_name)
    return ResolvedBase(definition, is_invalid=definition is None)


def _list_unbuilt_ancestry[Value](
    name: str, bases: Mapping[str, ResolvedBase[Value]], definitions: Mapping[str, object], faults: FaultCollector
) -> list[str]:
    """Return `name` and its chain of bases, up to one that is in `definitions`. A cycle is a fault."""
    inheritance_chain: dict[str, None] = {}  # an ordered set
    ancestor: str | None = name
    while ancestor is not None and ancestor not in definitions:
        if ancestor in inheritance_chain:
            cause = f"the bases form a cycle: {format_names([*inheritance_chain, ancestor], ' → ')}"
            faults.add(Fault(cause, f"{quote_key(next(reversed(inheritance_chain)))}.base"))
            break
        inheritance_chain[ancestor] = None
        ancestor = bases[ancestor].local_name
    return [*inheritance_chain]
