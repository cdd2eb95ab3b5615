"""The subcommands of `campaign`."""

from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

import fleetsim
from fleetsim.cli.battle_commands import REPLAY_DIRECTORY
from fleetsim.cli.console import Cell, format_command, print_json, print_stderr, print_stdout, print_table
from fleetsim.cli.options import (
    CatalogOption,
    ForceNewFileOption,
    ForceOption,
    ImageSizeOption,
    JsonOption,
    SpeedOption,
    parse_size,
)
from fleetsim.cli.progress import show_progress
from fleetsim.cli.replay_commands import run_watch
from fleetsim.errors import InputError
from fleetsim.formatting import pluralize
from fleetsim.storage.atomic_write import check_writable
from fleetsim.storage.checksum import has_valid_checksum

if TYPE_CHECKING:
    from fleetsim.campaign.session import Campaign
    from fleetsim.campaign.summary import ClassSummary, Summary

MAP_IMAGE_SIZE = (1920, 1080)  # pixels

app = Typer(no_args_is_help=True, help="Play a turn-based campaign on a hex map.")

SaveArgument = Annotated[Path, Argument(metavar="SAVE", help="The campaign's save file.")]
FogOption = Annotated[
    str | None,
    Option(
        "--fog",
        metavar="SIDE",
        help="Show only what this side saw. Give its name, or its index from 0.",
        show_default="the human side",
    ),
]
WholeOption = Annotated[bool, Option("--whole", help="Show everything, even while a human is playing.")]


@app.command("new")
def run_campaign_new(
    save_path: SaveArgument,
    side_count: Annotated[
        int | None,
        Option(
            "--sides", metavar="N", help="The number of sides, from 2 to 8.", show_default="4, or one for each --player"
        ),
    ] = None,
    players: Annotated[
        list[str] | None,
        Option(
            "--player",
            metavar="PLAYER",
            help="The player of the next side: human, admiral, colony, raider, turtle or a personality file. "
            "Add @PROFILE to set its ships' profile. Can be repeated; the other sides get admirals.",
        ),
    ] = None,
    seed: Annotated[int, Option("--seed", metavar="N", help="The random seed of the map and of every turn.")] = 0,
    map_source: Annotated[
        str | None, Option("--map", metavar="FILE", help="A map file, or the built-in 'straits'.")
    ] = None,
    size: Annotated[
        str | None,
        Option("--size", metavar="WxH", help="Width and height of a generated map, in hexes.", show_default="40x30"),
    ] = None,
    difficulty: Annotated[
        str | None,
        Option(
            "--difficulty", metavar="LEVEL", help="Multiplies AI income: easy ×0.7, normal ×1, hard ×1.4 or brutal ×2."
        ),
    ] = None,
    turn_limit: Annotated[
        int | None, Option("--turn-limit", metavar="N", help="The maximum number of turns.", show_default="400")
    ] = None,
    use_duel_tables: Annotated[
        bool, Option("--quick", help="Resolve fights with precomputed duel tables instead of simulating them.")
    ] = False,
    catalog: CatalogOption = None,
    overwrite: ForceNewFileOption = False,
) -> None:
    """Create a campaign."""
    with show_progress("Computing duel tables") as progress:
        campaign = fleetsim.new_campaign(
            save_path,
            sides=side_count,
            players=players or (),
            seed=seed,
            map=map_source,
            size=parse_size(size),
            difficulty=difficulty,
            turn_limit=turn_limit,
            fights="quick" if use_duel_tables else None,
            catalog=catalog,
            overwrite=overwrite,
            progress=progress,
        )
    print_table(
        ["side", "player", "profile", ">handicap"],
        [(side.name, side.player, side.profile, side.handicap) for side in campaign.config.map.sides],
    )
    print_stdout()
    next_command = format_command("campaign", "turn" if campaign.humans else "run", save_path)
    print_stdout(f"Wrote {save_path}. Next: {next_command}")


@app.command("run")
def run_campaign_run(
    save_path: SaveArgument,
    turn_count: Annotated[
        int | None,
        Option(
            "--turns",
            metavar="N",
            help="The number of turns to play. 0 only prints the summary.",
            show_default="to the end",
        ),
    ] = None,
    autopilot: Annotated[bool, Option("--autopilot", help="Let admirals play the human sides.")] = False,
    show_all: WholeOption = False,
    as_json: JsonOption = False,
) -> None:
    """Let the AIs play. The campaign is saved after every turn."""
    campaign = fleetsim.open_campaign(save_path)
    with show_progress("Playing turns") as progress:
        summary = campaign.run(turn_count, autopilot=autopilot, progress=progress)
    hide_sides = bool(campaign.humans) and not (campaign.is_over or show_all)
    if as_json:
        print_json({"turn": summary.turn, "winner": None, "ending": None} if hide_sides else summary.to_dict())
    elif hide_sides:
        print_stdout(f"{summary.headline}. Next: {format_command('campaign', 'turn', save_path)}")
    else:
        print_stdout(f"{summary.headline} ({pluralize(summary.battles, 'fight')}, digest {summary.digest}).")
        print_stdout()
        _print_sides(summary)
        print_stdout()
        _print_class_totals(summary)
        print_stdout()
        print_stdout(f"To watch it: {format_command('campaign', 'watch', save_path)}")


def _print_sides(summary: Summary) -> None:
    print_table(
        ["side", "player", "profile", ">worlds", ">income", ">ships", ">credits", ">earned", ">eliminated on turn"],
        [
            [
                side.name,
                side.player,
                side.profile,
                side.worlds,
                side.income,
                side.ships,
                side.credits,
                side.earned,
                side.out,
            ]
            for side in summary.sides
        ],
    )


def _print_class_totals(summary: Summary) -> None:
    entries_by_class: defaultdict[str, list[ClassSummary]] = defaultdict(list)
    for side in summary.sides:
        for entry in side.classes:
            entries_by_class[entry.ship].append(entry)
    rows: list[list[Cell]] = []
    for class_name, entries in entries_by_class.items():
        built_count = sum(entry.built for entry in entries)
        lost_count = sum(entry.lost for entry in entries)
        cost_lost = sum(entry.cost_lost for entry in entries)
        cost_destroyed = sum(entry.cost_destroyed for entry in entries)
        exchange_ratio = cost_destroyed / cost_lost if cost_lost else None
        rows.append([class_name, built_count, lost_count, round(cost_lost), round(cost_destroyed), exchange_ratio])
    print_table(["class", ">built", ">lost", ">cost lost", ">cost destroyed", ">destroyed ÷ lost"], rows)


@app.command("turn")
def run_campaign_turn(
    save_path: SaveArgument,
    should_play: Annotated[
        bool, Option("--play", help="First play one turn, with the orders in the orders file.")
    ] = False,
    side_name: Annotated[
        str | None, Option("--side", metavar="NAME", help="The side to report on, if several are human.")
    ] = None,
    overwrite: Annotated[
        bool, Option("--force", help="Overwrite the map image even if fleetsim did not write it.")
    ] = False,
) -> None:
    """Print a human side's report, and write its map and orders file."""
    from fleetsim.campaign.order_files import get_player_file_path, resolve_human_side

    campaign = fleetsim.open_campaign(save_path)
    human_count = sum(side.player == "human" for side in campaign.config.map.sides)
    hide_reports = side_name is None and human_count > 1  # the players share the terminal
    names = campaign.humans if hide_reports else [resolve_human_side(campaign, side_name)]
    map_paths = {name: get_player_file_path(campaign, name, ".png") for name in names}
    for map_path in map_paths.values():  # before the turn is played, so that an error costs no turn
        check_writable(map_path, overwrite=overwrite, can_overwrite=has_valid_checksum)
    if should_play:
        fleetsim.play_orders(campaign)
        # Print this before the slow rendering, so that a user who interrupts it does not play another turn by mistake.
        print_stderr(f"Played turn {campaign.turn}.")
    for name, map_path in map_paths.items():
        briefing = fleetsim.brief(campaign, name)
        written_path = fleetsim.export_campaign(campaign, map_path, fog=name, size=MAP_IMAGE_SIZE, overwrite=overwrite)
        if not hide_reports:
            for line in briefing.report:
                print_stdout(line)
            print_stdout()
        orders_clause = f", and its orders file is {briefing.orders}" if briefing.orders else ""
        print_stdout(f"{name}'s map is {written_path}{orders_clause}")
    _print_next_step(campaign, save_path, suggest_side=hide_reports)


def _print_next_step(campaign: Campaign, save_path: Path, *, suggest_side: bool) -> None:
    if campaign.is_over:
        print_stdout(f"{campaign.summary().headline}. To watch it: {format_command('campaign', 'watch', save_path)}")
    elif not campaign.humans:
        print_stdout(f"No human side is left. To finish the campaign: {format_command('campaign', 'run', save_path)}")
    else:
        if suggest_side:
            print_stdout(f"To read a side's report: {format_command('campaign', 'turn', save_path, '--side', 'NAME')}")
        print_stdout(f"Edit the orders, then run: {format_command('campaign', 'turn', save_path, '--play')}")


@app.command("classes")
def run_campaign_classes(save_path: SaveArgument) -> None:
    """List the buildable ship classes, with prices and speeds."""
    from fleetsim.campaign.text_report import format_class_table

    ship_classes = fleetsim.open_campaign(save_path).config.ship_classes
    for line in format_class_table(ship_classes, [*ship_classes.designs.values()], earned=0):
        print_stdout(line)


@app.command("fights")
def run_campaign_fights(
    save_path: SaveArgument, fog_side: FogOption = None, show_all: WholeOption = False, as_json: JsonOption = False
) -> None:
    """List the fights, with the numbers that 'watch --fight' takes."""
    campaign = fleetsim.open_campaign(save_path)
    fights = campaign.fights(campaign.resolve_fog_side(fog_side, whole=show_all))
    rows: list[dict[str, Any]] = [
        {"fight": fight_number} | fight.to_dict(campaign.config.side_names)
        for fight_number, fight in enumerate(fights, 1)
    ]
    if as_json:
        print_json({"fights": rows})
        return
    print_table(
        [">fight", ">turn", "hex", "attacker", "defender", "winner"],
        [
            [
                row["fight"],
                row["turn"],
                str(row["at"]),
                _format_combatant(row["attacker"]),
                _format_combatant(row["defender"]),
                "attacker" if row["won"] else "defender",
            ]
            for row in rows
        ],
    )


def _format_combatant(combatant: dict[str, Any]) -> str:
    ships = ", ".join(f"{count} {class_name}" for class_name, count in combatant["ships"].items())
    return f"{combatant['side'] or 'free'}: {ships}"


@app.command("watch")
def run_campaign_watch(
    save_path: SaveArgument,
    fog_side: FogOption = None,
    show_all: WholeOption = False,
    fight_number: Annotated[
        int | None, Option("--fight", metavar="N", help="Play the replay of this fight instead.")
    ] = None,
    output_path: Annotated[
        Path | None,
        Option(
            "--out", metavar="FILE", help="Write an .mp4, .gif or .png, or with --fight a .msgpack, and open no window."
        ),
    ] = None,
    last_turn: Annotated[int | None, Option("--turn", metavar="N", help="The last turn that --out shows.")] = None,
    speed: SpeedOption = None,
    size: ImageSizeOption = None,
    overwrite: ForceOption = False,
) -> None:
    """Animate the campaign, with charts of worlds and income.

    Click a fight to play its replay.
    """
    campaign = fleetsim.open_campaign(save_path)
    has_rendering_options = (last_turn, speed, size) != (None, None, None)
    if has_rendering_options and (output_path is None or fight_number is not None):
        raise InputError("--turn, --speed and --size need --out, and cannot be used with --fight")
    if fight_number is not None:
        fight = campaign.get_fight(fight_number, campaign.resolve_fog_side(fog_side, whole=show_all))
        result = campaign.refight(fight, output_path or REPLAY_DIRECTORY, overwrite=overwrite)
        print_stdout(f"Wrote {result.replay}")
        if output_path is None and result.replay:
            run_watch(Path(result.replay))
    elif output_path is not None:
        with show_progress("Writing") as progress:
            written_path = fleetsim.export_campaign(
                campaign,
                output_path,
                fog=fog_side,
                whole=show_all,
                turn=last_turn,
                speed=speed,
                size=parse_size(size),
                overwrite=overwrite,
                progress=progress,
            )
        print_stdout(f"Wrote {written_path}")
    else:
        with show_progress("Writing a video") as progress:
            video_path = fleetsim.watch_campaign(campaign, fog=fog_side, whole=show_all, progress=progress)
        if video_path is not None:
            print_stderr(f"Wrote the campaign as a video: {video_path}")
