"""The columns: the quantities of a ship that scores read. A leaf has their values, and a branch their bounds."""

from fleetsim.engine.ship import SHIP_COLUMN_COUNT, Ship

_FIELD_NAMES = Ship.dtype.names or ()
_FIRST_FIELD = _FIELD_NAMES.index("columns") + 1

COLUMN_NAMES = (
    *_FIELD_NAMES[_FIRST_FIELD : _FIRST_FIELD + SHIP_COLUMN_COUNT],
    "shield",
    "current_speed",  # kept only if a profile reads it
    "class_id",
    # See `scoring/target_load.py`.
    "attackers",
    "incoming",
    "enemy_term_sum",
)
COLUMN_COUNT = len(COLUMN_NAMES)
SHIP_COLUMN_MASK = (1 << SHIP_COLUMN_COUNT) - 1

HULL_COLUMN = COLUMN_NAMES.index("hull")
SHIELD_COLUMN = COLUMN_NAMES.index("shield")
DPS_COLUMN = COLUMN_NAMES.index("dps")
RANGE_COLUMN = COLUMN_NAMES.index("range")
CURRENT_SPEED_COLUMN = COLUMN_NAMES.index("current_speed")
CLASS_COLUMN = COLUMN_NAMES.index("class_id")
ATTACKERS_COLUMN = COLUMN_NAMES.index("attackers")
INCOMING_COLUMN = COLUMN_NAMES.index("incoming")
ENEMY_TERM_SUM_COLUMN = COLUMN_NAMES.index("enemy_term_sum")
TARGET_LOAD_COLUMN_MASK = 1 << ATTACKERS_COLUMN | 1 << INCOMING_COLUMN
