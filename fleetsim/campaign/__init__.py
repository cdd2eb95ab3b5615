"""A turn-based strategy game on a hex map, whose fights are simulated as battles."""
