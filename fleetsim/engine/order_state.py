"""The mutable structs that orders, navigation and visibility use."""

from typing import Annotated

from fleetsim.engine.structs import FloatArray, Struct

HEX_HISTORY_LENGTH = 4  # hexes that count as recently visited


class SquadronState(Struct):
    """The state of one squadron. Its available ships are those on the field that are not retreating.

    Their count, centroids and velocity are kept only while an order or a search reads them.
    """

    order: int  # an `OrderKind`: its own, or `CHASE` once that has expired
    leader_id: int  # its first available ship, or in a swarm the middle one; `NO_INDEX` if it has none
    destroyed_count: int
    available_count: int
    centroid: complex  # of the available ships
    initial_centroid: complex  # of the same ships at the start, relative to their spawn point
    velocity: complex  # their mean
    goal: complex  # the position that it is searching or flanking
    target_id: int  # the ship that it flanks or surrounds

    is_searching: bool
    search_expiry_tick: int
    search_count: int  # of goals that were not last known positions

    has_reached_destination: bool  # of a `goto`
    patrol_leg: int
    patrol_expiry_tick: int  # of that leg; 0 until it is computed

    flank_stage: int  # a `FlankStage`
    flank_origin: complex  # its centroid when the flank began
    flank_offset: complex  # from `goal` to the turning point
    flank_expiry_tick: int
    is_flank_complete: bool

    swarm_axis: complex  # the unit vector from its target to its middle slot
    swarm_count: int  # of its side's swarms that share that target
    fan_expiry_tick: int  # after which its leader no longer waits for the fan to open
    slot_count: int


class MoveCommand(Struct):
    """Where one ship is to fly while it `has_waypoint`, and its other navigation and visibility state."""

    max_speed: float  # m/s
    slot: complex  # its final destination, which the viewer draws

    detour: complex  # the next waypoint around rocks
    detour_expiry_tick: int
    last_detour_tick: int  # the last scan at which a rock was in its way
    detour_speed_factor: float  # when it chases around a rock

    observer_id: int  # the enemy that last saw it, or else itself
    reveal_expiry_tick: int  # firing reveals it until then
    revealed_team_mask: int

    hex_center: complex
    hex_entry_tick: int  # `NO_INDEX` before its first hex
    min_enemy_distance: float  # m, since it last took cover
    min_enemy_distance_tick: int
    visited_hexes: Annotated[FloatArray, 2 * HEX_HISTORY_LENGTH]  # x and y, newest first


class RouteEnd(Struct):
    """A waypoint of the visibility graph that has a clear line to a route's start, or to its goal."""

    waypoint_id: int
    distance: float  # m along that line


class Sighting(Struct):
    """What one side remembers of one enemy ship."""

    position: complex  # where it was last seen
    is_unchecked: bool  # until the side has searched there
    was_seen: bool  # at any time
