"""Each experiment's default for `battles`. This module imports nothing, so that `--help` can show them quickly."""

DEFAULT_ODDS_BATTLES = 1000
DEFAULT_TOURNAMENT_BATTLES = 200  # per pairing
DEFAULT_SWEEP_BATTLES = 200  # per point
DEFAULT_BALANCE_BATTLES = 40  # per pairing at equal cost
DEFAULT_TUNE_BATTLES = 20_000  # the search's budget
