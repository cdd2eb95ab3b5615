"""`verify`: validate a replay's checksums, simulate its battle again, and compare the two."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

from fleetsim.analysis.resimulation import find_resimulation_blocker, rebuild_battle
from fleetsim.arguments import Progress
from fleetsim.replay.events import has_same_events
from fleetsim.replay.header import Header
from fleetsim.replay.reader import Replay, ReplaySource, open_replay
from fleetsim.version import RULES, VERSION

type VerificationVerdict = Literal["identical", "different", "other_rules", "redacted", "cut"]


@dataclass(frozen=True)
class Verification:
    """The result of `verify`. Its truth value is `ok`.

    Attributes:
        verdict: "identical" or "different"; "cut" if the replay is truncated but identical up to its end; or
            "other_rules" or "redacted" if its battle cannot be simulated again.
        message: The verdict as a sentence.
    """

    verdict: VerificationVerdict
    message: str

    @property
    def ok(self) -> bool:
        """Whether the replay is complete, and is exactly what its inputs and seed produce."""
        return self.verdict == "identical"

    def __bool__(self) -> bool:
        return self.ok

    def to_dict(self) -> dict[str, Any]:
        """Convert the verification to JSON types.

        Returns:
            The object that `fleetsim verify --json` prints.
        """
        return {"ok": self.ok, **asdict(self), "version": VERSION, "rules": RULES}


def verify(replay: ReplaySource, *, progress: Progress | None = None) -> Verification:
    """Simulate a replay's stored inputs again, and compare every frame, every event and the result.

    Args:
        replay: A path, a `Replay`, or the `Result` of a recorded battle.
        progress: Called with the work done and the total.

    Returns:
        The verdict, which is true only if the replay is complete and identical.

    Raises:
        InputError: `replay` is not a recorded battle, or its stored inputs are invalid.
        ReplayError: The replay is unreadable, or a checksum or a record is invalid.
    """
    replay = open_replay(replay)
    replay.validate_records()
    if blocker := find_resimulation_blocker(replay.header):
        verdict: VerificationVerdict = "redacted" if replay.header.redacted else "other_rules"
        return Verification(verdict, f"The checksums are valid, but {blocker}. It can still be played.")
    if difference := _find_first_difference(replay, progress):
        return Verification("different", f"The checksums are valid, but simulating it again gives {difference}.")
    if replay.result is None:
        message = f"The replay is truncated at tick {replay.last_tick}. Up to that tick, it is identical."
        return Verification("cut", message)
    return Verification("identical", f"Every frame, event and result is identical (digest {replay.result.digest}).")


def _find_first_difference(replay: Replay, progress: Progress | None) -> str | None:
    """Return a noun phrase for the first difference between the replay and a new simulation, or `None`."""
    battle = rebuild_battle(replay)
    if battle is None:
        return "different ships"
    stored_chunks = replay.iterate_encoded_chunks()
    mismatch_tick: int | None = None

    def compare_chunk(simulated_chunk: dict[str, Any]) -> None:
        nonlocal mismatch_tick
        stored_chunk = next(stored_chunks, None)
        if mismatch_tick is not None or (stored_chunk is None and replay.cut):
            return
        if stored_chunk is None or not _is_same_chunk(stored_chunk, simulated_chunk, replay.header):
            mismatch_tick = simulated_chunk["last_tick"]

    result = battle.record_chunks(replay.header, compare_chunk, progress)
    if mismatch_tick is None and next(stored_chunks, None) is not None:  # the replay is longer than the battle
        mismatch_tick = result.ticks
    if mismatch_tick is not None:
        return f"different frames or events by tick {mismatch_tick}"
    return None if replay.result in (None, result) else "a different result"


def _is_same_chunk(stored: dict[str, Any], simulated: dict[str, Any], header: Header) -> bool:
    """Compare two encoded chunks, ignoring unknown keys in `stored`."""
    return (
        all(stored[key] == simulated[key] for key in ("last_tick", "frames"))
        and all(stored["columns"].get(key) == column for key, column in simulated["columns"].items())
        and has_same_events(stored["events"], simulated["events"], header)
    )
