"""`watch_campaign` and `export_campaign`."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from fleetsim.arguments import Progress, StrPath, to_path, validate_int
from fleetsim.campaign.session import CampaignSource, SideKey, open_campaign
from fleetsim.errors import Fault, InputError
from fleetsim.rendering.backend import open_window
from fleetsim.rendering.campaign.controller import TURNS_PER_SECOND, CampaignWindow
from fleetsim.rendering.campaign.scene import CampaignScene
from fleetsim.rendering.campaign.timeline import CampaignTimeline
from fleetsim.rendering.video import (
    DEFAULT_SIZES,
    FRAME_RATES,
    create_offscreen_figure,
    resolve_image_size,
    resolve_speed,
    write_png,
    write_video,
)
from fleetsim.rendering.window import close_figure
from fleetsim.storage.atomic_write import write_with_checksum

LAST_FRAME_SECONDS = 2  # how long a video holds its last frame


def watch_campaign(
    war: CampaignSource, *, fog: SideKey | None = None, whole: bool = False, progress: Progress | None = None
) -> Path | None:
    """Play a campaign's history in a window until it is closed.

    If no window can open, log the cause and write an MP4 beside the save file.

    Args:
        war: A `Campaign`, or the path of its save file.
        fog: The index or name of the side whose fog of war is shown. By default the human side while one is playing,
            and otherwise none.
        whole: Whether to show everything even though a human is playing.
        progress: Called with the frames written and the total, if an MP4 is written.

    Returns:
        The path of the MP4, or None if a window opened.

    Raises:
        InputError: The save cannot be read, `fog` is not a side, both `fog` and `whole` are given, neither is given
            while several humans are playing, or the MP4 cannot be written.
    """
    campaign = open_campaign(war)
    timeline = CampaignTimeline(campaign, campaign.resolve_fog_side(fog, whole=whole))
    figure = open_window(" vs ".join(campaign.config.side_names))
    if figure is None:
        video_path = (campaign.path or Path("campaign")).with_suffix(".watch.mp4")
        return export_campaign(campaign, video_path, fog=fog, whole=whole, progress=progress)
    try:
        with TemporaryDirectory() as replay_directory:
            CampaignWindow(campaign, timeline, figure, Path(replay_directory)).run_event_loop()
    finally:
        close_figure(figure)
    return None


def export_campaign(
    war: CampaignSource,
    out: StrPath,
    *,
    fog: SideKey | None = None,
    whole: bool = False,
    turn: int | None = None,
    speed: float | None = None,
    size: tuple[int, int] | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Path:
    """Write a campaign's history as a video, or one turn as a still.

    Args:
        war: A `Campaign`, or the path of its save file.
        out: The file to write. Its suffix selects the format: `.mp4` or `.gif` for a video, or `.png` for a still.
        fog: The index or name of the side whose fog of war is shown. By default the human side while one is playing,
            and otherwise none.
        whole: Whether to show everything even though a human is playing.
        turn: The turn of a still, or the last turn of a video. By default the latest.
        speed: A video's speed, from 0.05 to 1000. The default of 1 is three turns a second.
        size: The width and height in pixels. By default 1280×720, or 800×450 for a GIF.
        overwrite: Whether to replace a file at `out` that is not an unedited export.
        progress: Called with the frames written and the total.

    Returns:
        The path of the file written.

    Raises:
        InputError: The save cannot be read, an argument is invalid, both `fog` and `whole` are given, neither is given
            while several humans are playing, or `out` cannot be written.
    """
    campaign = open_campaign(war)
    output_path = to_path(out, "out")
    suffix = output_path.suffix.lower()
    if suffix not in DEFAULT_SIZES:
        raise InputError(Fault(f"the suffix must be one of {', '.join(DEFAULT_SIZES)}", file=str(output_path)))
    last_turn = campaign.turn if turn is None else validate_int(turn, "turn", 0, campaign.turn)
    turns_per_second = TURNS_PER_SECOND * resolve_speed(speed)
    fog_side = campaign.resolve_fog_side(fog, whole=whole)
    figure = create_offscreen_figure(resolve_image_size(size, suffix))
    scene = CampaignScene(CampaignTimeline(campaign, fog_side), figure)
    scene.fit_view(last_turn)
    with write_with_checksum(output_path, overwrite=overwrite) as pending:
        if suffix == ".png":
            scene.draw_frame(last_turn)
            write_png(figure, pending.temporary_path)
        else:
            frame_times = np.arange(0, last_turn, turns_per_second / FRAME_RATES[suffix]).tolist()
            frame_times += [last_turn] * (LAST_FRAME_SECONDS * FRAME_RATES[suffix])
            write_video(
                figure, lambda time, _: scene.draw_frame(time), frame_times, suffix, pending.temporary_path, progress
            )
    return pending.path
