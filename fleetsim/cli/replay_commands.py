"""The commands that play, convert and verify a replay: `watch`, `export` and `verify`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

import fleetsim
from fleetsim.cli.console import print_json, print_stderr, print_stdout
from fleetsim.cli.options import (
    SHIP_HELP,
    ForceOption,
    ImageSizeOption,
    JsonOption,
    ReplayArgument,
    SpeedOption,
    parse_size,
)
from fleetsim.cli.progress import show_progress

if TYPE_CHECKING:
    from fleetsim.replay.reader import Replay

FollowOption = Annotated[
    str | None, Option("--follow", metavar="ID", help=f"Follow this ship, and show its panel. {SHIP_HELP}")
]


def run_watch(replay_path: ReplayArgument, followed_ship: FollowOption = None) -> None:
    """Play a replay in a window.

    Press ? for the controls. If no window can open, a video is written next to the replay.
    """
    with show_progress("Writing a video") as progress:
        video_path = fleetsim.watch(open_replay_with_warning(replay_path), follow=followed_ship, progress=progress)
    if video_path is not None:
        print_stderr(f"Wrote the battle as a video: {video_path}")


def run_export(
    replay_path: ReplayArgument,
    output_path: Annotated[
        Path, Argument(metavar="OUT", help="An .mp4, .gif, .png or .csv, or with --redact a .msgpack.")
    ],
    tick: Annotated[
        int | None,
        Option(
            "--tick",
            metavar="N",
            help="The tick that a .png shows.",
            show_default="when a quarter of the losses have occurred",
        ),
    ] = None,
    time: Annotated[float | None, Option("--time", metavar="SECONDS", help="As --tick, but in seconds.")] = None,
    start_time: Annotated[
        float | None, Option("--start", metavar="SECONDS", help="The battle time at which a video or CSV starts.")
    ] = None,
    end_time: Annotated[
        float | None, Option("--end", metavar="SECONDS", help="The battle time at which a video or CSV ends.")
    ] = None,
    speed: SpeedOption = None,
    size: ImageSizeOption = None,
    followed_ship: FollowOption = None,
    overlays: Annotated[
        list[str] | None, Option("--show", metavar="LAYER", help="Also draw 'targets' or 'ranges'.")
    ] = None,
    fog_side: Annotated[
        str | None,
        Option("--fog", metavar="SIDE", help="Draw only what this side sees. Give its name, or its index from 0."),
    ] = None,
    write_events: Annotated[bool, Option("--events", help="In a CSV, write the events instead of the frames.")] = False,
    redact: Annotated[bool, Option("--redact", help="Copy the replay without any side's weights.")] = False,
    overwrite: ForceOption = False,
) -> None:
    """Convert a replay to a video, an image, CSV or a redacted copy."""
    with show_progress("Writing") as progress:
        written_path = fleetsim.export(
            open_replay_with_warning(replay_path),
            output_path,
            tick=tick,
            time=time,
            start=start_time,
            end=end_time,
            speed=speed,
            size=parse_size(size),
            follow=followed_ship,
            show=overlays,
            fog=fog_side,
            events=write_events,
            redact=redact,
            overwrite=overwrite,
            progress=progress,
        )
    print_stdout(f"Wrote {written_path}")


def run_verify(replay_path: ReplayArgument, as_json: JsonOption = False) -> None:
    """Check a replay's checksums, re-simulate it and compare.

    The exit code is 1 unless the replay is complete and identical.
    """
    with show_progress("Re-simulating") as progress:
        verification = fleetsim.verify(replay_path, progress=progress)
    if as_json:
        print_json(verification.to_dict())
    else:
        print_stdout(verification.message)
    raise Exit(0 if verification.ok else 1)


def open_replay_with_warning(path: Path) -> Replay:
    """Open the replay at `path`, and print a warning if it is truncated."""
    replay = fleetsim.open_replay(path)
    if replay.cut:
        print_stderr(f"{path} is truncated, so only its first {replay.duration:g} s can be read.")
    return replay
