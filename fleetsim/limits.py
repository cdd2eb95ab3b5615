"""Input size limits. Input over a limit is rejected, never truncated. `docs/reference.md` quotes the comments."""

MAX_FILE_BYTES = 20_000_000  # bytes in a TOML or JSON file
MAX_FILE_DEFINITIONS = 10_000  # each of weapons, classes and profiles that a file defines
MAX_DEFINITIONS = 1_000  # each of weapons, classes and profiles that a fleet's squadrons use
MAX_SQUADRONS = 2_000  # squadrons in a fleet
MAX_WEAPONS_PER_SHIP = 64  # weapons on a ship
MAX_WEIGHTS = 100  # weights in a profile
MAX_EXPRESSION_LENGTH = 400  # characters in an expression
MAX_EXPRESSION_DEPTH = 40  # levels of nesting in an expression
MAX_PATROL_POINTS = 100  # points in a patrol
MAX_TERRAIN_PIECES = 500  # pieces of terrain in a scenario
MAX_ROCKS = 64  # rocks in a scenario
MAX_OBJECTIVES = 6  # objectives of a side
MAX_NAME_LENGTH = 200  # characters in a name
MAX_SIDES = 8  # sides in a battle
MAX_SHIPS = 500_000  # ships in a battle
MAX_MOUNTS = 2_000_000  # weapons on all the ships of a battle
MAX_WEAPON_CLASS_PAIRS = 64_000_000  # distinct weapons × distinct classes in a battle
MAX_PROJECTILES = 5_000_000  # projectiles that could be in flight at once
MAX_ARENA_RADIUS = 10_000_000  # meters from the arena's center to its edge
MAX_TICKS = 1_000_000  # ticks in a battle
MAX_FRAME_STRIDE = 100  # ticks between a replay's frames
MAX_SEED = 2**64 - 1  # the value of a seed
MAX_BATTLES = 1_000_000_000  # battles in a batch
MAX_ROUND_ROBIN_ENTRIES = 64  # fleets in `tournament`, or classes in `balance`
MAX_SWEEP_POINTS = 2_500  # points in a sweep
MAX_WORKERS = 1024  # workers
