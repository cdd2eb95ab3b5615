"""Writes a tuned fleet to a file. A TOML file starts with a comment that summarizes the tuning."""

import json
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from fleetsim.config.loader import FleetDocument
from fleetsim.errors import Fault, InputError, OutputExistsError
from fleetsim.experiments.tuning.overwriting import FINGERPRINT_LABEL, OverwritePolicy
from fleetsim.experiments.tuning.results import Tuning
from fleetsim.formatting import escape_control_characters, format_percent, quote_key
from fleetsim.storage.atomic_write import check_writable, commit_file, create_temporary_file
from fleetsim.storage.checksum import CHECKSUM_PREFIX, append_checksum, set_timestamp_checksum

_FILE_HEADER = re.compile(r"(#:schema.*\n)?(?:#\|.*\n)*\n*")  # with the summary of an earlier tuning
_CHECKSUM_LINE = re.compile(rf"^# {re.escape(CHECKSUM_PREFIX)}.*\n", re.MULTILINE)


def check_output_path(path: Path, policy: OverwritePolicy, *, overwrite: bool) -> None:
    """Raise `InputError` if the tuned fleet may not be written to `path`. Call it before the search."""
    if path.suffix.lower() not in (".toml", ".json"):
        raise InputError(Fault("the name must end in .toml or .json", file=str(path)))
    check_writable(path, overwrite=True, can_overwrite=policy.can_start_search)
    if not overwrite and path.exists() and path.stat().st_size and not policy.can_start_search(path):
        problem = "this file exists, and is not an unedited tuning of this fleet against these opponents"
        raise OutputExistsError.from_path(path, problem=problem)


def write_tuned_fleet(
    document: FleetDocument, tuning: Tuning, path: Path, policy: OverwritePolicy, *, overwrite: bool
) -> Path:
    """Write `document` atomically. Return the path written, which is a new name if `path` can no longer be replaced."""
    fingerprint = policy.request.compute_matchup_fingerprint()
    with create_temporary_file(path) as pending:
        if path.suffix.lower() == ".json":
            pending.temporary_path.write_text(f"{json.dumps(document.content, indent=2)}\n", "utf-8")
            set_timestamp_checksum(pending.temporary_path, fingerprint.encode())
        else:
            pending.temporary_path.write_text(
                _format_tuned_toml(document, tuning, fingerprint), "utf-8", errors="replace"
            )
            append_checksum(pending.temporary_path, path.suffix)
        commit_file(pending, overwrite=overwrite, can_overwrite=partial(policy.can_replace, tuned_fleet=tuning.fleet))
    return pending.path


def _format_tuned_toml(document: FleetDocument, tuning: Tuning, fingerprint: str) -> str:
    """Return the document's text with a new summary comment, and without any earlier summary or checksum."""
    lines = [*_format_summary(tuning), f"{FINGERPRINT_LABEL} {fingerprint}"]
    summary = "".join(f"#| {escape_control_characters(line)}\n" for line in lines)
    text = _CHECKSUM_LINE.sub("", str(document.toml_text))
    text = _FILE_HEADER.sub(lambda header: f"{header[1] or ''}{summary}\n", text, count=1)
    return f"{text.rstrip()}\n"


def _format_summary(tuning: Tuning) -> Iterator[str]:
    """Yield the lines of the summary. `OverwritePolicy` recognizes a tuned file by the wording of the first."""
    opponent_names = ", ".join(opponent.name for opponent in tuning.rivals)
    before = format_percent(tuning.before)
    after = format_percent(tuning.after)
    if tuning.improved:
        yield f"Tuned against {opponent_names}: it wins {after}, where it won {before}."
    else:
        yield f"Tuning against {opponent_names} found no real gain, so nothing has changed. It wins {after}."
    if tuning.worths or tuning.unmeasured:
        yield "What each weight and changed setting is worth, in points of win rate and of margin:"
    for worth in tuning.worths:
        low, high = worth.interval
        half_width_points = 50 * (high - low)
        columns = f"{round(100 * worth.worth):+4} ±{half_width_points:<2.0f} {round(100 * worth.margin):+4}"
        yield f"{columns}  {quote_key(worth.profile)}: {quote_key(worth.key)}"
    for parameter in tuning.unmeasured:
        yield f" not measured  {quote_key(parameter.profile)}: {quote_key(parameter.key)}"
