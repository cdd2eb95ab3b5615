"""The structs and enums of a recording."""

from enum import IntEnum, auto

from fleetsim.engine.structs import Int16, Int32, Struct


class EventKind(IntEnum):
    """What an `Event` records. `ship_id` is the ship that acts, dies or escapes."""

    SELECTION = auto()
    SHOT = auto()
    MISSILE = auto()  # a sample of its flight
    INTERCEPT = auto()
    HIT = auto()
    DEATH = auto()
    ESCAPE = auto()


class Event(Struct):
    """One recorded event. Each comment names the kinds that set the field; it is 0 in the others."""

    kind: Int16  # an `EventKind`
    is_selected: bool  # SELECTION: whether this enemy became the target
    is_accurate: bool  # SHOT, INTERCEPT: whether it passed its accuracy roll
    is_spent: bool  # MISSILE: whether its flight ended here
    tick: Int32
    ship_id: Int32
    target_id: Int32  # SELECTION, SHOT, HIT
    weapon_id: Int32  # SHOT, MISSILE, INTERCEPT, HIT; `NO_INDEX` for a collision
    leader_id: Int32  # SELECTION: the ship that made it
    killer_id: Int32  # DEATH
    countdown: Int32  # SELECTION: ticks until the next
    flight_ticks: int  # SHOT
    missile_id: int  # MISSILE, INTERCEPT
    position: complex  # MISSILE, INTERCEPT: of the missile
    offset: complex  # SELECTION: from the ship to the enemy. SHOT: to a shell's burst
    score: float  # SELECTION
    shield: float  # HIT: these four are the parts of its damage
    armor: float
    hull: float
    overkill: float


class FrameColumn(IntEnum):
    """What a frame records of each ship, quantized as in a replay."""

    X = 0
    Y = auto()
    HEADING = auto()
    HULL = auto()
    SHIELD = auto()
    TARGET = auto()
    STATUS = auto()
    # Only if the battle has tactics.
    SLOT_X = auto()
    SLOT_Y = auto()
    SEEN_BY = auto()
    HAS_WAYPOINT = auto()
