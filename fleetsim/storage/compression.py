"""Provides `zstd`, an optional part of CPython. Without it, only reading or writing a compressed record fails."""

from typing import TYPE_CHECKING, Never


class _MissingZstd:
    def __getattr__(self, name: str) -> Never:
        raise ImportError(
            "this Python was built without compression.zstd, which replays and campaign saves need. "
            "Use a Python from python.org, uv or conda-forge, or install the zstd headers (libzstd-dev) and rebuild it",
            name="compression.zstd",
        ) from None


try:
    from compression import zstd as zstd
except ImportError:
    if not TYPE_CHECKING:
        zstd = _MissingZstd()
