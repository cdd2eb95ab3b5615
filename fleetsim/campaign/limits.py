"""Upper limits on a campaign's size. docs/make_reference.py quotes the comments."""

MAX_MAP_DIMENSION = 200  # columns or rows of a map
MAX_WORLDS = 2_000  # worlds on a map
MAX_SHIPS_PER_FORCE = 200  # ships in a task force
MAX_STATIONS_PER_WORLD = 20  # stations at a world
MAX_TURNS = 10_000  # turns in a campaign
