"""Numba's disk cache, changed so that a damaged file is a cache miss."""

import hashlib
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile

log = logging.getLogger(__name__)

_CHECKSUM_SIZE = hashlib.sha256().digest_size


class ChecksummedCache(FunctionCache):
    """A function cache that verifies each file before loading it."""

    def __init__(self, function: Callable[..., object]) -> None:
        super().__init__(function)
        source_stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _ChecksummedFiles(self.cache_path, self._impl.filename_base, source_stamp)

    def save_overload(self, sig: Any, data: Any) -> None:
        """Write the compiled code to the cache, and only warn if that fails."""
        try:
            super().save_overload(sig, data)
        except OSError as error:  # the compiled code is still usable
            log.warning("Cannot cache the compiled engine in %s: %s", self.cache_path, error.strerror)


class _ChecksummedFiles(IndexDataCacheFile):
    """Each file ends with a SHA-256, which pickle ignores. Corrupt machine code would unpickle without an error."""

    @contextmanager
    def _open_for_write(self, filepath: str) -> Iterator[BytesIO]:
        buffer = BytesIO()
        yield buffer
        content = buffer.getvalue()
        with super()._open_for_write(filepath) as file:
            file.write(content + hashlib.sha256(content).digest())

    def _load_index(self) -> Any:
        return super()._load_index() if _has_valid_checksum(self._index_path) else {}

    def _load_data(self, name: str) -> Any:
        return super()._load_data(name) if _has_valid_checksum(self._data_path(name)) else None


def _has_valid_checksum(path: str) -> bool:
    try:
        content = Path(path).read_bytes()
    except OSError:
        return False
    return hashlib.sha256(content[:-_CHECKSUM_SIZE]).digest() == content[-_CHECKSUM_SIZE:]
