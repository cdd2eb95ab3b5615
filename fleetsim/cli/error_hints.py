"""Add flags and commands to library errors, which name only Python parameters."""

from dataclasses import replace

from fleetsim.errors import OVERWRITE_HINT, Fault

# Library text that names a parameter, and the text that names its flag instead.
_REPLACEMENTS = {
    OVERWRITE_HINT: "--force",
    "give exactly one of `tick` and `time`": "give exactly one of --tick N and --time SECONDS",
    "must be True for a .msgpack": "--redact is required for a .msgpack",
    "simulate it without a replay": "simulate it with --no-replay",
    "specify the values to try": "specify the values to try, as in --vary PATH=0:100:5",
    "can be used only as a catalog": "can be used only with --catalog",
    "pass its classes as catalog": "pass its classes with --catalog",
    "fog and whole cannot be used together": "--fog and --whole cannot be used together",
    "set whole, or set fog to one of": "give --whole, or --fog with one of",
    "side must name a human side": "--side must name a human side",
    "request its briefing to create one": "'fleetsim campaign turn' writes one",
    "human player, so it needs orders, an entry in players, or autopilot": (
        "human player; use 'fleetsim campaign turn', or let an admiral play it with --autopilot"
    ),
    "custom player, so it needs orders, an entry in players, or autopilot": (
        "custom player; pass it to run(players=…) in Python, or let an admiral play it with --autopilot"
    ),
}

# The end of a library message, and the advice to append to it.
_HINTS = {
    "is not part of the weight language": "see 'fleetsim list terms'",
    "this is a save, not a TOML file": "open it with 'fleetsim campaign'",
    "this is not a fleet, but a campaign file": "use it with 'fleetsim campaign'",
    "this is a campaign save, not a replay": "watch it with 'fleetsim campaign watch'",
    "this is not a campaign save": "create one with 'fleetsim campaign new'",
    "checked when their turn is played": "use 'fleetsim campaign turn --play'",
    "there are no orders files to play": "continue with 'fleetsim campaign run'",
    "this campaign has no human side": "use 'fleetsim campaign run', or create one with --player human",
}


def format_fault(fault: Fault) -> str:
    """Format `fault` with the flags and commands that a command-line user needs to correct it."""
    cause = fault.cause
    for library_text, command_line_text in _REPLACEMENTS.items():
        cause = cause.replace(library_text, command_line_text)
    hints = [hint for ending, hint in _HINTS.items() if cause.endswith(ending)]
    return str(replace(fault, cause="; ".join([cause, *hints])))
