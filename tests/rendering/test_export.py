"""`export` of stills and videos, and the HTML that a notebook shows."""

import re
import subprocess
import sys
from base64 import b64decode
from pathlib import Path

import imageio_ffmpeg
import numpy as np
import pytest
from matplotlib.colors import to_rgb
from matplotlib.image import imread
from support.builders import make_beam, make_single_squadron_fleet, make_skirmish_fleet

import fleetsim
from fleetsim import InputError
from fleetsim.rendering import encoder, palette


def find_columns_with_color(image, color):
    """Return the x of each pixel of `color`, excluding the scoreboard and the timeline."""
    return np.nonzero(abs(image[100:-60, :, :3] - to_rgb(color)).max(axis=2) < 0.02)[1]


def test_the_first_still_has_each_side_in_its_color_on_its_half(recorded_battle, working_directory):
    image = imread(fleetsim.export(recorded_battle.replay, "a.png", tick=0))
    assert image.shape[:2] == (720, 1280)
    assert (
        find_columns_with_color(image, palette.SIDE_COLORS[0]).max()
        < 640
        < find_columns_with_color(image, palette.SIDE_COLORS[1]).min()
    )


@pytest.mark.parametrize(("name", "frame_count"), [("a b:c.mp4", 31), ("new/a.GIF", 21)])
def test_a_video_has_the_frames_of_its_range_and_speed(recorded_battle, working_directory, name, frame_count):
    for _ in range(2):  # the second replaces the first
        path = fleetsim.export(recorded_battle.replay, name, start=10, end=14, speed=4, size=(320, 180))
    assert imageio_ffmpeg.count_frames_and_secs(path.absolute())[0] == frame_count
    assert [entry for entry in working_directory.rglob("*") if entry.is_file()] == [path.absolute()]


@pytest.mark.parametrize("name", ["$x^$", "_hidden", "艦隊 флот", "\x1b[31m", "long " * 39])
def test_any_name_can_be_drawn(working_directory, name):
    result = fleetsim.simulate(
        make_single_squadron_fleet(make_beam(damage=100, range=1e5)) | {"name": name},
        *[make_single_squadron_fleet()] * 7,
        replay="a",
    )
    banner = imread(fleetsim.export("a", "a.png", tick=result.ticks))
    assert len(find_columns_with_color(banner[:240], palette.SIDE_COLORS[0])) > 200


@pytest.mark.parametrize(
    "fleets",
    [[make_single_squadron_fleet()] * 2, [make_skirmish_fleet(2000)] * 2],
    ids=["ends immediately", "4,000 ships"],
)
def test_any_battle_can_be_drawn(working_directory, fleets):
    fleetsim.simulate(*fleets, max_ticks=250, replay="a")
    assert len(find_columns_with_color(imread(fleetsim.export("a", "a.png")), palette.SIDE_COLORS[1]))


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.avi", {}, "the suffix must be one of .mp4, .gif, .png"),
        ("a.mp4", {"size": (321, 180)}, "even width"),
        ("a.mp4", {"tick": 3}, "tick applies only to .png; the options for .mp4 are start"),
        ("a.gif", {"start": 9999}, "start: must be a number from 0"),
        ("a.png", {"tick": 10**6}, "tick: must be an integer from 0"),
        ("a.png", {"follow": "bows/99"}, "there is no 'bows/99'; did you mean 'bows/1 to 20'"),
        ("a.png", {"follow": 9999}, "ship: must be an integer from 0 to 70"),
        ("a.png", {"show": "rangse"}, "did you mean 'ranges'"),
        ("a.msgpack", {}, "redact: must be True"),
        ("existing.png", {}, "this file exists"),
    ],
)
def test_an_invalid_export_is_rejected_and_writes_nothing(recorded_battle, working_directory, name, options, message):
    Path("existing.png").write_text("existing")
    with pytest.raises(InputError, match=message):
        fleetsim.export(recorded_battle.replay, name, **options)
    assert [(path.name, path.read_text()) for path in working_directory.iterdir()] == [("existing.png", "existing")]


@pytest.mark.parametrize(("name", "options"), [("a.png", {}), ("a.mp4", {"end": 0.2}), ("a.gif", {"end": 0.2})])
def test_an_export_that_was_edited_is_not_replaced(recorded_battle, working_directory, name, options):
    path = fleetsim.export(recorded_battle.replay, name, **options)
    edited = bytearray(path.read_bytes())
    edited[200] ^= 1
    path.write_bytes(edited)
    with pytest.raises(InputError, match="this file exists"):
        fleetsim.export(recorded_battle.replay, name, **options)


def test_a_followed_ship_is_centered_in_the_viewport_beside_its_panel(recorded_battle, working_directory):
    image = imread(fleetsim.export(recorded_battle.replay, "a.png", time=3, follow="Vanguard/flag/1"))
    assert 480 in find_columns_with_color(image[252:424], palette.SIDE_COLORS[1])
    assert find_columns_with_color(image, palette.POSITIVE).min() > 960
    redacted = imread(fleetsim.export(recorded_battle.replay, "a.png", time=3, follow="flag/1", redact=True))
    assert not len(find_columns_with_color(redacted, palette.POSITIVE))


def test_a_notebook_shows_a_result_as_a_table_and_a_replay_as_a_video(working_directory):
    result = fleetsim.simulate(
        make_single_squadron_fleet(make_beam(damage=100)) | {"name": "<b>$x$"}, make_single_squadron_fleet(), replay="a"
    )
    assert "<td>&lt;b&gt;<span>$</span>x<span>$</span></td><td>1</td>" in result._repr_html_()
    assert "<th>distance</th>" in fleetsim.explain(result, 0, tick=0)._repr_html_()
    assert "<th>top target class</th>" in fleetsim.report(result)._repr_html_()
    Path("a.mp4").write_bytes(b64decode(re.search(r'base64,(.*)"', fleetsim.open_replay("a")._repr_html_())[1]))
    assert imageio_ffmpeg.count_frames_and_secs(working_directory / "a.mp4")[1] == pytest.approx(2, abs=0.2)


@pytest.mark.parametrize("name", ["a.csv", "a.msgpack"])
def test_an_export_that_is_not_an_image_does_not_import_matplotlib(recorded_battle, working_directory, name):
    script = "import sys, fleetsim; fleetsim.export(*sys.argv[1:], redact=True); assert 'matplotlib' not in sys.modules"
    subprocess.run([sys.executable, "-c", script, recorded_battle.replay, name], check=True)
    assert Path(name).exists()


def test_a_failure_of_ffmpeg_is_reported(working_directory):
    with pytest.raises(OSError, match=r"ffmpeg failed: .*No such file"):
        encoder.write_mp4([bytes(4 * 320 * 180)] * 50, (320, 180), 30, working_directory / "missing" / "a.mp4")
