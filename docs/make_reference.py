"""Write docs/reference.md from the declarations that fleetsim itself reads. Run it after changing one."""

import inspect
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import ModuleType

from pydantic import BaseModel
from pydantic.fields import FieldInfo

import fleetsim
from fleetsim import limits
from fleetsim.campaign import limits as campaign_limits
from fleetsim.campaign.orders import BuildOrder, ForceOrder, TurnOrders
from fleetsim.campaign.schema import CampaignClassSpec, CampaignSideSpec, MapSpec, Personality, WorldSpec
from fleetsim.config.definitions import Profile, ShipClass, Weapon
from fleetsim.config.fleet import Fleet, Squadron
from fleetsim.config.orders import SquadronOrder
from fleetsim.config.scenario import Objective, Scenario, ScenarioSide, Terrain
from fleetsim.config.terms import CONDITIONS, QUANTITIES

PAGE_PATH = Path(__file__).with_name("reference.md")
INTRODUCTION = (
    "# Reference\n\nEvery key, term and limit. [Fleets](fleets.md) explains how they fit together. "
    "`make_reference.py` writes this page.\n"
)
QUANTITIES_NOTE = (
    '"This ship" is the one that selects a target. Each `enemy.` quantity except `attackers` and `incoming` also has a '
    "`self.` form, for this ship.\n"
)
CAMPAIGN_CLASS_HEADINGS = [
    "class",
    "price",
    "batch",
    "turns",
    "unlock",
    "space",
    "nebula",
    "asteroids",
    "rift",
    "berths",
]
MODELS_BY_TITLE = {
    "The top level": Fleet,
    "`[[squadrons]]`": Squadron,
    "`order`": SquadronOrder,
    "`[profiles.NAME]`": Profile,
    "`[ships.NAME]`": ShipClass,
    "`[weapons.NAME]`": Weapon,
    "A scenario": Scenario,
    "`[[terrain]]`": Terrain,
    "`[[sides]]`": ScenarioSide,
    "`[[sides.objectives]]`": Objective,
    "A map": MapSpec,
    "A map's `[[worlds]]`": WorldSpec,
    "A map's `[[sides]]`": CampaignSideSpec,
    "A map's `[classes.NAME]`": CampaignClassSpec,
    "A personality": Personality,
    "An orders file": TurnOrders,
    "A force's order": ForceOrder,
    "A yard's order": BuildOrder,
}


def render_section(title: str, headings: list[str], rows: Iterable[Iterable[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return f"## {title}\n\n" + "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def format_default(model: type[BaseModel], field: FieldInfo) -> str:
    if field.is_required():
        return "" if model is CampaignClassSpec else "required"  # its defaults are computed from the ship class
    if field.default_factory or field.default in (None, (), ""):
        return ""
    return f"{field.default:g}" if isinstance(field.default, float) else str(field.default).lower()


def format_bounds(field: FieldInfo) -> str:
    bounds = [
        getattr(constraint, name) for name in ("ge", "le") for constraint in field.metadata if hasattr(constraint, name)
    ]
    return " to ".join(f"{bound:g}" for bound in bounds)


def iterate_key_rows(model: type[BaseModel]) -> Iterator[list[str]]:
    for key, field in model.model_fields.items():
        if not field.exclude:
            yield [f"`{key}`", format_default(model, field), format_bounds(field), field.description or ""]


def iterate_campaign_class_rows() -> Iterator[list[str]]:
    for design in fleetsim.new_campaign().config.ship_classes.designs.values():
        passable_speeds = design.speeds[:-1]  # no ship can enter the last terrain type, a star
        values = (design.price, design.batch, design.turns, design.unlock, *passable_speeds, design.berths)
        yield [f"`{design.name}`", *map(str, values)]


def iterate_limit_rows(module: ModuleType) -> Iterator[list[str]]:
    """Yield the value of each constant in `module`, and the comment on its line."""
    for name, description in re.findall(r"^(\w+) = .*# (.*)$", inspect.getsource(module), re.MULTILINE):
        yield [f"{getattr(module, name):,}", description]


def render_page() -> str:
    key_sections = [
        render_section(title, ["key", "default", "range", "meaning"], iterate_key_rows(model))
        for title, model in MODELS_BY_TITLE.items()
    ]
    quantity_rows = [
        [f"`{name}`", description] for name, description in QUANTITIES.items() if not name.startswith("self.")
    ]
    condition_rows = [
        [f"`{name}`", condition.description, f"`{condition.expression}`"] for name, condition in CONDITIONS.items()
    ]
    limit_rows = [*iterate_limit_rows(limits), *iterate_limit_rows(campaign_limits)]
    return "\n".join(
        [
            INTRODUCTION,
            *key_sections,
            render_section("Quantities", ["term", "meaning"], quantity_rows),
            QUANTITIES_NOTE,
            render_section("Named conditions", ["name", "meaning", "definition"], condition_rows),
            render_section("Campaign classes", CAMPAIGN_CLASS_HEADINGS, iterate_campaign_class_rows()),
            render_section("Limits", ["maximum", "quantity"], limit_rows),
        ]
    )


if __name__ == "__main__":
    PAGE_PATH.write_text(render_page(), "utf-8")
