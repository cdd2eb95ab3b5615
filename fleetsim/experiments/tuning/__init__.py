"""`tune`: optimize a fleet's weights and flight settings."""
