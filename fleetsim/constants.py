"""Constants and enums that the configuration, the engine, the replay format and the renderer share.

The engine compiles these values into its machine code, so this file is part of the compile cache's key.
"""

from enum import IntEnum, auto

TICKS_PER_SECOND = 20
TICK_SECONDS = 1 / TICKS_PER_SECOND
MICROSECONDS_PER_SECOND = 1_000_000  # weapon timers count microseconds, so that no reload is rounded to a tick
TICK_MICROSECONDS = MICROSECONDS_PER_SECOND // TICKS_PER_SECOND
SCAN_INTERVAL_TICKS = 4  # between updates of the BVH, avoidance, visibility and orders

LARGE_SHIP_RADIUS = 50.0  # m; ranges and standoffs grow by any radius beyond this
MAX_FLIGHT_RANGES = 2.0  # the farthest that a projectile flies, as a multiple of its weapon's range

NO_INDEX = -1
MAX_TIME = 1 << 62  # a tick or microsecond count that is never reached
LARGE_FINITE = 1e15  # used in place of infinity, which can produce NaN

# How a replay quantizes a frame.
STEPS_PER_METER = 10
HEADING_STEPS = 256  # in a full turn
HULL_STEPS = 10_000  # in a full hull
SHIELD_STEPS = 1_000  # in a full shield
METERS_PER_SLOT_STEP = 4
MAX_QUANTIZED_MAGNITUDE = 2**30
RETREATING_FLAG = 8  # added to a `ShipStatus`


class ShipStatus(IntEnum):
    """Where a ship is. Replays store the values and results use the lower-case names."""

    ALIVE = 0
    DESTROYED = 1
    FLED = 2
    DUE = 3  # has yet to arrive


class EndingKind(IntEnum):
    """How a battle ended. Digests hash the values and results use the lower-case names."""

    UNDECIDED = 0
    ANNIHILATION = auto()
    ROUT = auto()
    STALEMATE = auto()
    TIME_LIMIT = auto()
    OBJECTIVE = auto()


class WeaponKind(IntEnum):
    """A weapon's `kind`. Files use the lower-case names."""

    BEAM = auto()
    GUN = auto()
    MISSILE = auto()
    POINT_DEFENSE = auto()


class OrderKind(IntEnum):
    """A squadron order's `kind`. Files use the lower-case names."""

    CHASE = auto()
    SWARM = auto()
    FLANK = auto()
    ESCORT = auto()
    HOLD = auto()
    PATROL = auto()
    GOTO = auto()
    KITE = auto()


class ObjectiveKind(IntEnum):
    """An objective's `kind`. Files use the lower-case names."""

    DESTROY = auto()
    HOLD = auto()
    PROTECT = auto()
    REACH = auto()
