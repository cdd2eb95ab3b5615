"""Show a replay as an inline video in a Jupyter notebook."""

from base64 import b64encode
from pathlib import Path
from tempfile import TemporaryDirectory

from fleetsim.rendering.battle.media import create_offscreen_scene, render_video
from fleetsim.rendering.video import MAX_SPEED
from fleetsim.replay.reader import Replay

VIDEO_SIZE = (960, 540)
MAX_VIDEO_SECONDS = 30  # a longer battle plays faster, so that the notebook stays small


def render_html_video(replay: Replay, followed_ship_id: int | None = None) -> str:
    """Return an HTML `<video>` element that embeds the whole battle as an MP4."""
    speed = min(max(replay.duration / MAX_VIDEO_SECONDS, 1), MAX_SPEED)
    scene = create_offscreen_scene(replay, VIDEO_SIZE, followed_ship_id)
    with TemporaryDirectory() as temporary_directory:
        path = Path(temporary_directory, "replay.mp4")
        render_video(scene, range(replay.last_tick + 1), speed, path.suffix, path, progress=None)
        data_url = f"data:video/mp4;base64,{b64encode(path.read_bytes()).decode()}"
    return f'<video controls autoplay muted style="max-width: 100%" src="{data_url}"></video>'


def display_video(replay: Replay, followed_ship_id: int | None) -> None:
    """Display the battle in the output of the current cell."""
    from IPython.display import display_html  # installed wherever a notebook backend is

    display_html(render_html_video(replay, followed_ship_id), raw=True)  # type: ignore[no-untyped-call]
