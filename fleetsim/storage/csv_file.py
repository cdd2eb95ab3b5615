"""CSV output that spreadsheets open correctly, and that is not replaced once it has been edited."""

import csv
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from fleetsim.storage.atomic_write import PendingFile, write_atomically
from fleetsim.storage.checksum import has_timestamp_checksum, set_timestamp_checksum


@contextmanager
def open_csv(path: Path, columns: Sequence[str], *, overwrite: bool) -> Iterator[tuple[Any, PendingFile]]:
    """Yield a `csv.writer` that has written the header, and the file that it writes to."""
    context = ",".join(columns).encode()  # so that one kind of table does not replace another
    is_unedited = partial(has_timestamp_checksum, context=context)
    with write_atomically(path, overwrite=overwrite, can_overwrite=is_unedited) as pending:
        # Without a byte-order mark, Excel decodes the file with the system's code page.
        with pending.temporary_path.open("w", encoding="utf-8-sig", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(columns)
            yield writer, pending
        set_timestamp_checksum(pending.temporary_path, context)
