"""Campaign save files: their formats, integrity checks and stored fight replays."""
