"""Render a replay to an image or a video."""

from collections.abc import Collection
from pathlib import Path

import numpy as np

from fleetsim.arguments import Progress
from fleetsim.names import resolve_name
from fleetsim.rendering.battle.scene import OPTIONAL_LAYERS, BattleScene
from fleetsim.rendering.encoder import ImageSize
from fleetsim.rendering.video import FRAME_RATES, create_offscreen_figure, write_png, write_video
from fleetsim.replay.reader import Replay


def create_offscreen_scene(
    replay: Replay,
    size: ImageSize,
    followed_ship_id: int | None,
    layer_names: Collection[str] = (),
    fog_side: int | None = None,
) -> BattleScene:
    """Create a scene that follows and inspects a ship, if one is given, and also draws the optional `layer_names`."""
    optional_layers = {resolve_name(name, OPTIONAL_LAYERS, "layer") for name in layer_names}
    scene = BattleScene(replay, create_offscreen_figure(size))
    scene.enabled_layers |= optional_layers
    scene.fog_side = fog_side
    scene.inspect_ship(followed_ship_id)
    scene.camera.follow_ship(followed_ship_id)
    return scene


def render_still(scene: BattleScene, tick: int | None, path: Path) -> None:
    """Write a PNG of `tick`, by default the tick by which a quarter of the battle's losses, by cost, have occurred."""
    scene.draw_frame(_get_default_still_tick(scene.replay) if tick is None else tick)
    write_png(scene.figure, path)


def render_video(
    scene: BattleScene, ticks: range, speed: float, suffix: str, path: Path, progress: Progress | None
) -> None:
    """Write a video of `ticks` as the file type `suffix`. If they include the last tick, add the fade-out."""
    ticks_per_second = scene.replay.header.ticks_per_second
    end_tick = scene.end_tick if ticks[-1] == scene.replay.last_tick else ticks[-1]
    frame_ticks = [*np.arange(ticks[0], end_tick, speed * ticks_per_second / FRAME_RATES[suffix]).tolist(), end_tick]

    def draw_frame(tick: float, elapsed_ticks: float) -> None:
        scene.draw_frame(tick, elapsed_ticks / ticks_per_second)

    write_video(scene.figure, draw_frame, frame_ticks, suffix, path, progress)


def _get_default_still_tick(replay: Replay) -> int:
    ticks, ship_ids, _ = replay.departures
    if not len(ticks):
        return replay.last_tick // 2
    cumulative_losses = replay.ships.cost_share[ship_ids].cumsum()
    return int(ticks[cumulative_losses.searchsorted(cumulative_losses[-1] / 4)])
