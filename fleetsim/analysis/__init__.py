"""Analysis of a recorded battle: `explain`, `report` and `verify`."""
