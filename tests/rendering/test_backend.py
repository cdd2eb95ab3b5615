"""`watch` on the backends that draw in a browser."""

import asyncio
import io
import os
import socket
import subprocess
import sys

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.image import imread

import fleetsim


@pytest.mark.parametrize("backend", ["inline", "notebook", "module://ipympl.backend_nbagg"])
def test_every_notebook_backend_plays_inline(working_directory, monkeypatch, backend):
    displayed = []
    monkeypatch.setattr(mpl, "get_backend", lambda **_: backend)
    monkeypatch.setattr("IPython.display.display_html", lambda html, raw: displayed.append(html))
    assert fleetsim.watch(fleetsim.simulate("hammer", "hornets", max_ticks=1, replay="a.msgpack")) is None
    assert [html[:6] for html in displayed] == ["<video"]


async def receive_frames(websocket, port, frame_count):
    connection = await websocket.websocket_connect(f"ws://127.0.0.1:{port}/1/ws")
    frames = []
    while len(frames) < frame_count:
        message = await connection.read_message()
        assert message is not None
        if isinstance(message, bytes):
            frames.append(imread(io.BytesIO(message)))
    connection.close()
    while await connection.read_message() is not None:
        pass
    return frames


def test_webagg_serves_changing_frames_until_it_is_terminated(recorded_battle, working_directory):
    websocket = pytest.importorskip("tornado.websocket")
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
    (working_directory / "matplotlibrc").write_text(
        f"webagg.open_in_browser: False\nwebagg.port: {port}\nwebagg.port_retries: 1"
    )
    command = [sys.executable, "-u", "-m", "fleetsim", "watch", recorded_battle.replay]
    with subprocess.Popen(command, env=os.environ | {"MPLBACKEND": "WebAgg"}, stdout=subprocess.PIPE) as process:
        try:
            assert str(port).encode() in process.stdout.readline()
            frames = asyncio.run(asyncio.wait_for(receive_frames(websocket, port, 5), 60))
            process.terminate()
            assert process.wait(60) == 0
        finally:
            process.kill()
    assert not np.array_equal(frames[-2], frames[-1])
