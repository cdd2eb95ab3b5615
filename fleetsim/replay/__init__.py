"""The writer and reader of the replay format, which `docs/replay-format.md` specifies."""
