"""The systems that update the state in each tick. `step.py` calls them in order."""
