"""The JSON Schema of fleet files, for editors."""

from typing import Any

from fleetsim.config.fleet import Fleet
from fleetsim.config.terms import CONDITIONS, RELATIONS

_ONE_OR_MORE_FIELDS = (
    ("Weapon", "targets"),
    ("ShipClass", "weapons"),
    ("ShipClass", "tags"),
    ("Squadron", "start_hull"),
)


def schema() -> dict[str, Any]:
    """Build the JSON Schema of a fleet file.

    Returns:
        A draft 2020-12 schema. Unlike `load_fleet`, it accepts only the standard spelling of each key.
    """
    root = Fleet.model_json_schema()
    models = root["$defs"]
    for model_name in ("Weapon", "ShipClass"):  # a base can supply the required keys
        models[model_name]["anyOf"] = [{"required": models[model_name].pop("required")}, {"required": ["base"]}]
    for model_name, key in _ONE_OR_MORE_FIELDS:
        _accept_single_item(models[model_name]["properties"][key])
    order = models["Squadron"]["properties"]["order"]
    order["anyOf"] = [{"$ref": order.pop("$ref")}, models["SquadronOrder"]["properties"]["kind"]]
    _describe_weights(models["Profile"]["properties"]["weights"])
    root["properties"]["$schema"] = {"type": "string"}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **root}


def _accept_single_item(field: dict[str, Any]) -> None:
    """Make the schema of a list also accept one bare item."""
    alternatives = field.pop("anyOf", None) or [{key: field.pop(key) for key in ("type", "items")}]
    field["anyOf"] = [*alternatives, alternatives[0]["items"]]


def _describe_weights(weights: dict[str, Any]) -> None:
    """List the named terms, and accept the nested table that TOML makes of a dotted key such as `enemy.hull`."""
    weight = weights["additionalProperties"]
    weights["additionalProperties"] = {"anyOf": [weight, {"type": "object", "additionalProperties": weight}]}
    descriptions = RELATIONS | {name: condition.description for name, condition in CONDITIONS.items()}
    weights["properties"] = {term: weight | {"description": description} for term, description in descriptions.items()}
