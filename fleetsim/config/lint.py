"""Warnings about fleets that are valid but probably not what their author intended."""

from collections.abc import Iterator

from fleetsim.config.catalog import Catalog, normalize_top_level
from fleetsim.config.definitions import Profile
from fleetsim.config.expression import find_referenced_tags, is_enemy_dependent, parse_expression
from fleetsim.config.fleet import Fleet
from fleetsim.config.loader import FleetDocument
from fleetsim.config.scenario import Scenario
from fleetsim.errors import Fault
from fleetsim.formatting import quote_key
from fleetsim.names import SuggestionIndex, normalize_name

MIN_PACE_FRACTION = 0.05  # of the fastest squadron's speed; a slower squadron with `keep_pace` gets a warning


def find_warnings(fleet_document: FleetDocument, fleet: Fleet, catalog: Catalog, scenario: Scenario) -> list[Fault]:
    """Return every warning about `fleet`. `catalog` has all the definitions that were visible to it."""
    return [
        *_find_ineffective_settings(fleet),
        *_find_constant_terms(fleet),
        *_find_unknown_tags(fleet, catalog),
        *_find_unused_profiles(fleet_document, fleet),
        *_find_standoffs_beyond_range(fleet),
        *_find_slow_squadrons(fleet),
        *_find_late_arrivals(fleet, scenario),
    ]


def _iterate_terms(fleet: Fleet) -> Iterator[tuple[str, str]]:
    """Yield the dotted key and the expression of every weight."""
    for name, profile in fleet.profiles.items():
        for term in profile.weights:
            yield f"profiles.{quote_key(name)}.weights.{quote_key(term)}", term


def _find_ineffective_settings(fleet: Fleet) -> Iterator[Fault]:
    for name, profile in fleet.profiles.items():
        key = f"profiles.{quote_key(name)}"
        if profile.standoff is not None and profile.standoff_share != Profile.model_fields["standoff_share"].default:
            yield Fault("has no effect, because standoff is set", f"{key}.standoff_share")
        if not profile.weights:
            yield Fault('has no weights, so it selects the nearest enemy; add weights, or base = "balanced"', key)


def _find_constant_terms(fleet: Fleet) -> Iterator[Fault]:
    cause = "is the same for every enemy, so it can never change a selection; combine it with a term about the enemy"
    for key, term in _iterate_terms(fleet):
        if not is_enemy_dependent(parse_expression(term)):
            yield Fault(cause, key)


def _find_unknown_tags(fleet: Fleet, catalog: Catalog) -> Iterator[Fault]:
    references = [(key, tag) for key, term in _iterate_terms(fleet) for tag in find_referenced_tags(term)]
    references += [
        (f"weapons.{quote_key(name)}.targets", tag) for name, weapon in fleet.weapons.items() for tag in weapon.targets
    ]
    unknown_tags = {tag for _, tag in references}.difference(*(ship.tags for ship in fleet.ships.values()))
    known_tags: set[str] = set()
    # An entry omits only the tags of its bases, which are entries too.
    for _, ship in catalog.ships.iterate_entries():
        if not unknown_tags:
            return
        tags = ship.tags if ship else ()
        known_tags.update(tags)
        unknown_tags.difference_update(tags)
    suggestions = SuggestionIndex(sorted(known_tags))
    for key, tag in references:
        if tag in unknown_tags:
            yield Fault(f"no known class has the tag '{tag}'{suggestions.format_suggestion(tag)}", key)


def _find_unused_profiles(fleet_document: FleetDocument, fleet: Fleet) -> Iterator[Fault]:
    """Warn about a profile that the file defines but does not use, which usually means a forgotten `profile =`."""
    if fleet_document.profile is not None:
        return
    tables = normalize_top_level(fleet_document.content).get("profiles", {})
    base_names = {
        normalize_name(str(value))
        for table in tables.values()
        for key, value in table.items()
        if normalize_name(key) == "base"
    }
    for name in tables:
        if name not in fleet.profiles and normalize_name(name) not in base_names:
            yield Fault(f'no squadron uses it; add profile = "{name}" to a squadron', f"profiles.{quote_key(name)}")


def _find_standoffs_beyond_range(fleet: Fleet) -> Iterator[Fault]:
    for index, squadron in enumerate(fleet.squadrons):
        ship = fleet.ships[squadron.ship]
        standoff = fleet.profiles[squadron.profile].standoff
        max_range = max((fleet.weapons[name].range for name in ship.weapons), default=None)
        if ship.speed and standoff is not None and max_range is not None and standoff > max_range:
            cause = f"its standoff is {standoff:g} m, but its longest weapon range is only {max_range:g} m"
            yield Fault(cause, f"squadrons[{index + 1}]")


def _find_slow_squadrons(fleet: Fleet) -> Iterator[Fault]:
    speeds = {
        index: fleet.ships[squadron.ship].speed for index, squadron in enumerate(fleet.squadrons) if squadron.keep_pace
    }
    max_speed = max(speeds.values(), default=0.0)
    for index, speed in speeds.items():
        if 0 < speed < MIN_PACE_FRACTION * max_speed:
            cause = f"limits the fleet to {speed:g} m/s until the first shot; try keep_pace = false"
            yield Fault(cause, f"squadrons[{index + 1}]")


def _find_late_arrivals(fleet: Fleet, scenario: Scenario) -> Iterator[Fault]:
    for index, squadron in enumerate(fleet.squadrons):
        if squadron.arrives > scenario.time_limit:
            yield Fault(f"is after the time limit of {scenario.time_limit:g} s", f"squadrons[{index + 1}].arrives")
