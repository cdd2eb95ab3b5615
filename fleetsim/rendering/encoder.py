"""Encode RGBA frames as MP4 and GIF files, with the ffmpeg that imageio-ffmpeg bundles."""

import errno
import signal
import subprocess
import tempfile
from collections.abc import Buffer, Iterable
from contextlib import suppress
from pathlib import Path

from imageio_ffmpeg import get_ffmpeg_exe

type ImageSize = tuple[int, int]  # width and height in pixels


def write_mp4(frames: Iterable[Buffer], size: ImageSize, frame_rate: int, path: Path) -> None:
    """Encode `frames` as H.264."""
    codec_options = ["-c:v", "libx264", "-preset", "veryfast", "-crf", "23", "-pix_fmt", "yuv420p"]
    _run_ffmpeg(frames, size, frame_rate, [*codec_options, "-movflags", "+faststart", "-f", "mp4"], path)


def write_gif(
    frames: Iterable[Buffer], palette_frames: Iterable[Buffer], size: ImageSize, frame_rate: int, path: Path
) -> None:
    """Encode `frames` with a palette from a few `palette_frames`, since using every frame would hold all in memory."""
    with tempfile.TemporaryDirectory() as temporary_directory:
        palette_path = Path(temporary_directory, "palette.png")
        _run_ffmpeg(
            palette_frames, size, frame_rate, ["-vf", "palettegen=max_colors=128", "-update", "1"], palette_path
        )
        options = ["-i", f"file:{palette_path}", "-lavfi", "paletteuse=dither=none", "-f", "gif"]
        _run_ffmpeg(frames, size, frame_rate, options, path)


def _run_ffmpeg(frames: Iterable[Buffer], size: ImageSize, frame_rate: int, options: list[str], path: Path) -> None:
    width, height = size
    input_options = ["-f", "rawvideo", "-pix_fmt", "rgba", "-s", f"{width}x{height}", "-r", str(frame_rate), "-i", "-"]
    command = [get_ffmpeg_exe(), "-y", "-loglevel", "error", *input_options, *options, f"file:{path}"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdin is not None
        try:
            with suppress(BrokenPipeError):  # ffmpeg has failed, and its error is raised below
                for frame in frames:
                    process.stdin.write(frame)
        except BaseException:
            process.kill()
            raise
        finally:
            error_output = process.communicate()[1].decode(errors="replace").strip()
    if process.returncode:
        raise OSError(errno.EIO, f"ffmpeg {_describe_failure(process.returncode, error_output)}")


def _describe_failure(exit_code: int, error_output: str) -> str:
    """Format the cause of ffmpeg's failure. A negative `exit_code` is a signal, which leaves no `error_output`."""
    if exit_code < 0:
        return f"was terminated by signal {-exit_code} ({signal.strsignal(-exit_code)})"
    return f"failed: {error_output.partition('\n')[0] or f'exit code {exit_code}'}"
