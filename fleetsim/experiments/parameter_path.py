"""Finds a numeric parameter of a fleet by its dotted path, and sets it in the fleet's document."""

import re
from collections.abc import Collection, Mapping
from copy import copy
from dataclasses import dataclass, replace
from typing import Any

from pydantic import BaseModel

from fleetsim.config.catalog import Catalog, edit_weapon
from fleetsim.config.expression import canonicalize_expression, parse_expression
from fleetsim.config.fields import PlainNumber
from fleetsim.config.fleet import Fleet
from fleetsim.config.weights import merge_weights
from fleetsim.errors import InputError, add_error_location
from fleetsim.names import format_suggestion, normalize_keys, normalize_name, resolve_name

_SECTION_NOUNS = {"weapons": "weapon", "ships": "class", "profiles": "profile", "squadrons": "squadron"}
_SPECIAL_SQUADRON_KEYS = ("position.x", "position.y", "start_hull")  # numeric, but not `PlainNumber` fields


@dataclass(frozen=True)
class FleetParameter:
    """A numeric parameter, at `document[section][table_key][key]` or in the list or table there."""

    path: str  # normalized
    section: str
    table_key: str | int  # a definition's name, or a squadron's index
    key: str
    value: float | None  # the current one, if it is set
    term: str | None = None  # for a weight
    element_key: int | str | None = None  # for an element of a squadron's position or order
    container: Any = None  # the current value of that position or order
    is_integer: bool = False
    minimum: float = -1e9
    maximum: float = 1e9
    stated_cost: float | None = None  # of the class that has this parameter; the edit must not change it

    def apply_value(self, document: object, catalog: Catalog, value: float) -> tuple[dict[str, Any], Catalog]:
        """Return copies of a fleet's `document` and its `catalog`, with this parameter set to `value`.

        A weapon is edited where it is defined. A class or profile of `catalog` is replaced by a variant in `document`.
        """
        top_level = normalize_keys(document)
        if self.section == "squadrons":
            return top_level | {"squadrons": self._edit_squadrons(top_level["squadrons"], value)}, catalog
        definitions = top_level.get(self.section, {})
        if self.section == "weapons" and self.table_key not in definitions:
            return top_level, edit_weapon(catalog, str(self.table_key), {self.key: value})
        return top_level | {self.section: self._edit_definitions(definitions, value)}, catalog

    def _edit_squadrons(self, squadrons: list[Any], value: float) -> list[Any]:
        index = int(self.table_key)
        table = normalize_keys(squadrons[index])
        if self.element_key is None:
            table[self.key] = value
        else:
            table[self.key] = self._copy_container(table.get(self.key))
            table[self.key][self.element_key] = value
        return [*squadrons[:index], table, *squadrons[index + 1 :]]

    def _copy_container(self, document_value: object) -> Any:
        """Return a copy of the position or order. The document's has priority, since another edit may be in it."""
        if isinstance(document_value, Mapping):
            return self.container | normalize_keys(document_value)
        return copy(document_value if isinstance(document_value, list) else self.container)

    def _edit_definitions(self, definitions: Mapping[Any, Any], value: float) -> dict[Any, Any]:
        table = normalize_keys(definitions.get(self.table_key, {"base": self.table_key}))
        if self.stated_cost is not None:
            table.setdefault("cost", self.stated_cost)
        if self.term is None:
            table[self.key] = value
        else:
            table["weights"] = merge_weights(merge_weights({}, table.get("weights", {})), {self.term: value})
        if self.key == "standoff_share":
            table.pop("standoff", None)  # which would override it
        return {**definitions, self.table_key: table}


def find_parameter(fleet: Fleet, path: str) -> FleetParameter:
    """Resolve a path such as `ships.raider.speed`, `profiles.hunter.weights.damaged` or `squadrons.strike.count`."""
    with add_error_location(path):
        dotted_path = re.sub(r"^(squadrons)\[(\d+)\]", r"\1.\2", path.strip())
        section, section_path = _split_leading_name(dotted_path, _SECTION_NOUNS, "section")
        if section == "squadrons":
            return _find_squadron_parameter(fleet, section_path)
        definitions = getattr(fleet, section)
        name, key = _split_leading_name(section_path, definitions, f"{_SECTION_NOUNS[section]} in this fleet called")
        if section == "profiles" and normalize_name(key).startswith("weights."):
            return _find_weight(name, fleet.profiles[name].weights, _strip_quotes(key.partition(".")[2]))
        parameter = _find_numeric_field(definitions[name], section, name, name, key)
        if section == "ships" and fleet.ships[name].has_stated_cost:
            return replace(parameter, stated_cost=fleet.ships[name].cost)
        return parameter


def _split_leading_name(path: str, names: Collection[str], noun: str) -> tuple[str, str]:
    """Return the longest of `names` that `path` starts with, which may contain dots, and the rest of `path`."""
    names_by_normal_form = {normalize_name(name): name for name in names}
    for dot in reversed(list(re.finditer(r"\.", path))):
        if name := names_by_normal_form.get(normalize_name(_strip_quotes(path[: dot.start()]))):
            return name, path[dot.end() :]
    resolve_name(_strip_quotes(path.partition(".")[0]), names, noun)  # raises an error if the name is unknown
    raise InputError("the path is incomplete; it must end in a numeric key, as in ships.corvette.speed")


def _strip_quotes(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] == '"' else text


def _find_squadron_parameter(fleet: Fleet, path: str) -> FleetParameter:
    """Resolve a `path` that starts with a squadron's name, or with its position in the list, from 1."""
    indices_by_name = {squadron.name: index for index, squadron in enumerate(fleet.squadrons)}
    ordinals = [str(index + 1) for index in indices_by_name.values()]
    name, key_path = _split_leading_name(path, dict.fromkeys([*indices_by_name, *ordinals]), "squadron")
    index = indices_by_name[name] if name in indices_by_name else int(name) - 1
    squadron = fleet.squadrons[index]
    key, _, element = normalize_name(key_path).partition(".")
    key_prefix = f"squadrons.{squadron.name}.{key}"
    if key == "position" and element in ("x", "y"):
        axis = "xy".index(element)
        value = None if squadron.position is None else squadron.position[axis]
        position = list(squadron.position or (0.0, 0.0))
        return FleetParameter(
            f"{key_prefix}.{element}", "squadrons", index, key, value, element_key=axis, container=position
        )
    if key == "order" and element:
        parameter = _find_numeric_field(squadron.order, "squadrons", index, f"{squadron.name}.order", element)
        order = squadron.order.model_dump(exclude_none=True)
        return replace(
            parameter, key=key, value=squadron.order.get_argument(element), element_key=element, container=order
        )
    if key == "start_hull":
        max_hull = fleet.ships[squadron.ship].hull
        return FleetParameter(
            key_prefix, "squadrons", index, key, min(squadron.start_hull or [max_hull]), maximum=max_hull
        )
    return _find_numeric_field(squadron, "squadrons", index, squadron.name, key_path, _SPECIAL_SQUADRON_KEYS)


def _find_weight(profile_name: str, weights: Mapping[str, float], term: str) -> FleetParameter:
    parse_expression(term)  # raises an error if the term is invalid
    canonical_term = canonicalize_expression(term)
    term = next((key for key in weights if canonicalize_expression(key) == canonical_term), term)
    path = f"profiles.{profile_name}.weights.{term}"
    return FleetParameter(path, "profiles", profile_name, "weights", weights.get(term, 0.0), term)


def _find_numeric_field(
    table: BaseModel,
    section: str,
    table_key: str | int,
    table_name: str,
    key: str,
    extra_suggestions: Collection[str] = (),
) -> FleetParameter:
    fields = {name: field for name, field in type(table).model_fields.items() if PlainNumber in field.metadata}
    key = normalize_name(key)
    if key not in fields:
        choices = [*fields, *extra_suggestions, *(f"weights.{term}" for term in getattr(table, "weights", ()))]
        raise InputError(f"there is no numeric key '{key}'{format_suggestion(key, choices)}")
    constraints = fields[key].metadata
    return FleetParameter(
        f"{section}.{table_name}.{key}",
        section,
        table_key,
        key,
        getattr(table, key),
        is_integer=fields[key].annotation in (int, int | None),
        minimum=next(constraint.ge for constraint in constraints if hasattr(constraint, "ge")),
        maximum=next(constraint.le for constraint in constraints if hasattr(constraint, "le")),
    )
