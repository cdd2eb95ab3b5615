"""One battle: from a matchup to the engine's arrays, and from those arrays to a result and a replay."""
