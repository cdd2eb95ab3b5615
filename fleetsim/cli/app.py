"""Register the commands, and map errors to exit codes."""

import sys
from typing import Annotated

from typer import Exit, Option, Typer

from fleetsim.cli import (
    analysis_commands,
    battle_commands,
    campaign_commands,
    experiment_commands,
    fleet_commands,
    list_command,
    replay_commands,
    tune_command,
)
from fleetsim.cli.console import print_stderr, print_stdout
from fleetsim.cli.error_hints import format_fault
from fleetsim.cli.streams import guard_standard_streams
from fleetsim.errors import InputError
from fleetsim.version import RULES, VERSION

app = Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

app.command("demo")(battle_commands.run_demo)
app.command("simulate")(battle_commands.run_simulate)
app.command("odds")(experiment_commands.run_odds)
app.command("tournament")(experiment_commands.run_tournament)
app.command("sweep")(experiment_commands.run_sweep)
app.command("balance")(experiment_commands.run_balance)
app.command("tune")(tune_command.run_tune)
app.command("watch")(replay_commands.run_watch)
app.command("export")(replay_commands.run_export)
app.command("explain")(analysis_commands.run_explain)
app.command("report")(analysis_commands.run_report)
app.command("verify")(replay_commands.run_verify)
app.add_typer(campaign_commands.app, name="campaign")
app.command("new")(fleet_commands.run_new)
app.command("check")(fleet_commands.run_check)
app.command("schema")(fleet_commands.run_schema)
app.command("list")(list_command.run_list)


def _print_version(is_requested: bool) -> None:
    if is_requested:
        print_stdout(f"fleetsim {VERSION} (rules {RULES})")
        raise Exit


@app.callback()
def _accept_global_options(
    show_version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Simulate space battles between fleets that select targets by your weights. Start with 'fleetsim demo'."""


@guard_standard_streams()
def main() -> None:
    """Run the command in `sys.argv`. Exit with code 2 for invalid input, and 1 for a failure of the environment."""
    try:
        app(prog_name="fleetsim")
    except InputError as error:
        for fault in error.faults:
            print_stderr(f"error: {format_fault(fault)}")
        sys.exit(2)
    except (OSError, ImportError) as error:
        print_stderr(f"error: {error}")
        sys.exit(1)
    except MemoryError:
        print_stderr("error: there is not enough memory to run this command")
        sys.exit(1)
