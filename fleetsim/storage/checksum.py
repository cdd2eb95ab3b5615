"""Checksums that identify a file that fleetsim wrote and that has not been edited since.

The checksum is a comment at the end of the file or, in a format with no comments, part of its modification time.
"""

import hashlib
import os
import struct
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from fleetsim.constants import MICROSECONDS_PER_SECOND

CHECKSUM_PREFIX = "Made with fleetsim, which may replace this file until it is edited:"  # stored in existing files
CHECKSUM_LIST_NAME = ".fleetsim-checksums"
HASH_BLOCK_BYTES = 2**20


class CommentFormat(NamedTuple):
    """How a file format holds a comment at its end."""

    encode_comment: Callable[[bytes], bytes]
    trailer_size: int = 0  # bytes that must stay after the comment


def _encode_png_comment(text: bytes) -> bytes:
    chunk = b"tEXtComment\0" + text
    return struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))


_COMMENT_FORMATS = {
    ".png": CommentFormat(_encode_png_comment, trailer_size=12),
    ".gif": CommentFormat(lambda text: b"\x21\xfe" + bytes([len(text)]) + text + b"\0", trailer_size=1),
    ".mp4": CommentFormat(lambda text: struct.pack(">I", len(text) + 8) + b"free" + text),
    ".svg": CommentFormat(lambda text: b"<!-- " + text + b" -->\n"),
    ".pdf": CommentFormat(lambda text: b"% " + text + b"\n%%EOF\n"),
    ".toml": CommentFormat(lambda text: b"\n# " + text + b"\n"),
}


def append_checksum(path: Path, suffix: str) -> None:
    """Append a comment with a checksum of the file's content, in the format that `suffix` names."""
    comment_format = _COMMENT_FORMATS[suffix.lower()]
    with path.open("r+b") as file:
        comment = _compute_comment(comment_format, file, path.stat().st_size - comment_format.trailer_size)
        trailer = file.read()
        file.seek(-comment_format.trailer_size, os.SEEK_END)
        file.write(comment + trailer)


def has_valid_checksum(path: Path) -> bool:
    """Return whether the file ends with a checksum comment that matches its content."""
    comment_format = _COMMENT_FORMATS[path.suffix.lower()]
    with path.open("rb") as file:
        comment_size = len(_compute_comment(comment_format, file, 0))
        content_size = path.stat().st_size - comment_format.trailer_size - comment_size
        expected_comment = _compute_comment(comment_format, file, content_size)
        return file.read(comment_size) == expected_comment


def _compute_comment(comment_format: CommentFormat, file: BinaryIO, content_size: int) -> bytes:
    """Read the next `content_size` bytes of `file`, and return their checksum comment."""
    checksum = hashlib.blake2b(digest_size=6)
    for start in range(0, content_size, HASH_BLOCK_BYTES):
        checksum.update(file.read(min(content_size - start, HASH_BLOCK_BYTES)))
    return comment_format.encode_comment(f"{CHECKSUM_PREFIX} {checksum.hexdigest()}".encode())


def set_timestamp_checksum(path: Path, context: bytes = b"") -> None:
    """Set the microseconds of the file's modification time to a checksum of `context` and its content.

    The time moves back by under a second, and any edit or copy resets it. If the file system's times are too coarse,
    the checksum is appended to `CHECKSUM_LIST_NAME` in the file's directory.
    """
    digest = _hash_file(path, context)
    status = path.stat()
    microseconds = status.st_mtime_ns // 1000
    microseconds -= (microseconds - _to_microseconds(digest)) % MICROSECONDS_PER_SECOND
    with suppress(OSError):
        os.utime(path, ns=(status.st_atime_ns, microseconds * 1000))
    if not _has_microseconds(path, digest):
        with path.with_name(CHECKSUM_LIST_NAME).open("ab") as file:
            file.write(digest + b"\n")


def has_timestamp_checksum(path: Path, context: bytes = b"") -> bool:
    """Return whether the file is as `set_timestamp_checksum` left it, with the same `context`."""
    digest = _hash_file(path, context)
    checksum_list = path.resolve().with_name(CHECKSUM_LIST_NAME)
    return _has_microseconds(path, digest) or (checksum_list.is_file() and digest in checksum_list.read_bytes())


def _hash_file(path: Path, context: bytes) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.sha256(context)).hexdigest().encode()


def _to_microseconds(digest: bytes) -> int:
    """Map `digest` to a microsecond count other than 0, which every file has if times are in whole seconds."""
    return int(digest, 16) % (MICROSECONDS_PER_SECOND - 1) + 1


def _has_microseconds(path: Path, digest: bytes) -> bool:
    return path.stat().st_mtime_ns % 10**9 == 1000 * _to_microseconds(digest)
