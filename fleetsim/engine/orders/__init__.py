"""Squadron orders. Each sets waypoints, which `systems/waypoints.py` follows. A ship with no waypoint chases."""
