"""`watch`: play a replay in a window or a notebook, or fall back to a video file."""

from pathlib import Path

from fleetsim.arguments import Progress
from fleetsim.exporter import export
from fleetsim.rendering.backend import is_notebook_backend, open_window
from fleetsim.rendering.battle.controller import BattleWindow
from fleetsim.rendering.notebook import display_video
from fleetsim.rendering.window import close_figure
from fleetsim.replay.reader import ReplaySource, open_replay


def watch(replay: ReplaySource, *, follow: int | str | None = None, progress: Progress | None = None) -> Path | None:
    """Play a replay in a window until it is closed, or inline in a notebook.

    If no window can open, log the cause and write an MP4 beside the replay.

    Args:
        replay: A `Replay`, a path, or the `Result` of a recorded battle.
        follow: The id or name of a ship to follow and inspect from the start.
        progress: Called with the frames written and the total, if an MP4 is written.

    Returns:
        The path of the MP4, or None if the replay was played.

    Raises:
        InputError: The replay cannot be read, `follow` is not one of its ships, or the MP4 cannot be written.
    """
    replay = open_replay(replay)
    ship_id = None if follow is None else replay.header.resolve_ship(follow)
    if is_notebook_backend():
        display_video(replay, ship_id)
        return None
    figure = open_window(" vs ".join(replay.header.sides))
    if figure is None:
        return export(replay, replay.path.with_suffix(".watch.mp4"), follow=ship_id, progress=progress)
    try:
        window = BattleWindow(replay, figure)
        window.scene.inspect_ship(ship_id)
        window.scene.camera.follow_ship(ship_id)
        window.run_event_loop()
    finally:
        close_figure(figure)
    return None
