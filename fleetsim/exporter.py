"""`export`: validate its options and dispatch on the suffix. Only images and videos import the renderer."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

from fleetsim.arguments import Progress, StrPath, to_path, validate_float
from fleetsim.errors import Fault, InputError
from fleetsim.replay.csv_export import write_csv
from fleetsim.replay.reader import Replay, ReplaySource, open_replay
from fleetsim.replay.redaction import write_redacted_copy
from fleetsim.storage.atomic_write import write_with_checksum

_VIDEO_OPTIONS = ("start", "end", "speed", "size", "follow", "show", "fog")
OPTIONS_BY_SUFFIX = {
    ".mp4": _VIDEO_OPTIONS,
    ".gif": _VIDEO_OPTIONS,
    ".png": ("tick", "time", "size", "follow", "show", "fog"),
    ".csv": ("start", "end", "follow", "events"),
    ".msgpack": (),
}
MAX_END_SECONDS = 1e9


def export(
    replay: ReplaySource,
    out: StrPath,
    *,
    tick: int | None = None,
    time: float | None = None,
    start: float | None = None,
    end: float | None = None,
    speed: float | None = None,
    size: tuple[int, int] | None = None,
    follow: int | str | None = None,
    show: Collection[str] | None = None,
    fog: int | str | None = None,
    events: bool = False,
    redact: bool = False,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Path:
    """Write a replay as a video, a still, a CSV file or a redacted copy.

    Args:
        replay: A `Replay`, a path, or the `Result` of a recorded battle.
        out: The file to write. Its suffix selects the format: `.mp4` or `.gif` for a video, `.png` for a still,
            `.csv` for the frames or events, or `.msgpack` for a copy, which requires `redact`.
        tick: The tick of a still. By default the one by which a quarter of the losses, by cost, have occurred.
        time: The time of a still in seconds, instead of `tick`.
        start: The time at which a video or CSV file starts, in seconds. By default 0.
        end: The time at which a video or CSV file ends, in seconds. By default the end of the battle.
        speed: A video's speed as a multiple of real time, from 0.05 to 1000. By default 1.
        size: The width and height of a video or still in pixels. By default 1280×720, or 800×450 for a GIF.
        follow: The id or name of a ship. A video or still follows and inspects it, and a CSV file has only its rows.
        show: Extra layers of a video or still: "targets", "ranges" or both.
        fog: The index or name of the side whose fog of war a video or still shows.
        events: Whether a CSV file has the events instead of the frames.
        redact: Whether to omit everything that reveals a weight.
        overwrite: Whether to replace a file at `out` that is not an unedited export.
        progress: Called with the work done and the total.

    Returns:
        The path of the file written.

    Raises:
        InputError: The replay cannot be read, an argument is invalid or does not apply to the format, or `out` cannot
            be written.
    """
    replay = open_replay(replay)
    output_path = to_path(out, "out")
    suffix = output_path.suffix.lower()
    options = {
        "tick": tick,
        "time": time,
        "start": start,
        "end": end,
        "speed": speed,
        "size": size,
        "follow": follow,
        "show": show,
        "fog": fog,
        "events": events or None,
    }
    _validate_options(output_path, options, redact=redact)
    ship_id = None if follow is None else replay.header.resolve_ship(follow)
    ticks = _resolve_tick_range(replay, start, end)
    fog_side = None if fog is None else replay.header.resolve_side(fog, "fog")
    if suffix == ".msgpack":
        return write_redacted_copy(replay, output_path, overwrite=overwrite)
    with _open_redacted_copy(replay) if redact else nullcontext(replay) as source:
        if suffix == ".csv":
            return write_csv(source, output_path, ticks, ship_id, events=events, overwrite=overwrite, progress=progress)

        from fleetsim.rendering.battle.media import create_offscreen_scene, render_still, render_video
        from fleetsim.rendering.video import resolve_image_size, resolve_speed

        layer_names = [show] if isinstance(show, str) else show or ()
        scene = create_offscreen_scene(source, resolve_image_size(size, suffix), ship_id, layer_names, fog_side)
        with write_with_checksum(output_path, overwrite=overwrite) as pending:
            if suffix == ".png":
                still_tick = None if tick is None and time is None else source.resolve_tick(tick, time)
                render_still(scene, still_tick, pending.temporary_path)
            else:
                render_video(scene, ticks, resolve_speed(speed), suffix, pending.temporary_path, progress)
    return pending.path


def _validate_options(output_path: Path, options: Mapping[str, object], *, redact: bool) -> None:
    """Check that the suffix is supported, and that each option that is not None applies to it."""
    suffix = output_path.suffix.lower()
    if suffix not in OPTIONS_BY_SUFFIX:
        raise InputError(Fault(f"the suffix must be one of {', '.join(OPTIONS_BY_SUFFIX)}", file=str(output_path)))
    if suffix == ".msgpack" and not redact:
        raise InputError(
            Fault("must be True for a .msgpack, which is a copy of the replay without its weights", "redact")
        )
    for name, value in options.items():
        if value is not None and name not in OPTIONS_BY_SUFFIX[suffix]:
            valid_suffixes = ", ".join(other for other, names in OPTIONS_BY_SUFFIX.items() if name in names)
            valid_options = ", ".join(OPTIONS_BY_SUFFIX[suffix]) or "limited to redact"
            raise InputError(f"{name} applies only to {valid_suffixes}; the options for {suffix} are {valid_options}")


def _resolve_tick_range(replay: Replay, start: float | None, end: float | None) -> range:
    """Convert the arguments `start` and `end`, in seconds, to a range that includes the ticks of both."""
    start_seconds = validate_float(start or 0, "start", 0, replay.duration)
    end_seconds = replay.duration
    if end is not None:
        end_seconds = min(validate_float(end, "end", start_seconds, MAX_END_SECONDS), replay.duration)
    ticks_per_second = replay.header.ticks_per_second
    return range(round(start_seconds * ticks_per_second), round(end_seconds * ticks_per_second) + 1)


@contextmanager
def _open_redacted_copy(replay: Replay) -> Iterator[Replay]:
    """Yield a temporary redacted copy, so that an export made from it cannot reveal more than the copy does."""
    with TemporaryDirectory() as temporary_directory:
        path = Path(temporary_directory, "copy.msgpack")
        write_redacted_copy(replay, path, overwrite=False)
        yield Replay(path)
