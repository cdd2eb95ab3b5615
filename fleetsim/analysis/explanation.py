"""`explain`: the scores from which a ship selected its target."""

from dataclasses import asdict, dataclass, replace
from typing import Any

from fleetsim.analysis.resimulation import EnemyRanking, ReplayMismatchError, Resimulator, find_resimulation_blocker
from fleetsim.arguments import Progress
from fleetsim.errors import Fault, InputError
from fleetsim.formatting import format_html_table
from fleetsim.replay.frames import Frame
from fleetsim.replay.header import Header
from fleetsim.replay.reader import Replay, ReplaySource, TargetSelection, open_replay
from fleetsim.result import ShipStatusName, convert_tuples_to_lists
from fleetsim.version import RULES, VERSION

MAX_NOTEBOOK_CANDIDATES = 20


@dataclass(frozen=True)
class ScoredEnemy:
    """One candidate of a target selection.

    Attributes:
        ship: Its ship id.
        name: Its name, such as "strike/3".
        side: The index of its side.
        score: The sum of `terms`.
        distance: Meters from the selecting ship, or `None` if the battle could not be simulated again.
        terms: Each weight's contribution to the score.
    """

    ship: int
    name: str
    side: int
    score: float
    distance: float | None
    terms: dict[str, float]


@dataclass(frozen=True, kw_only=True)
class Explanation:
    """A ship's last target selection at or before `tick`.

    Attributes:
        ship: The id of the ship that scored the enemies.
        name: Its name.
        side: The index of its side.
        profile: The name of its profile.
        tick: The tick that was requested or, with a `follower`, the tick of the selection.
        status: The ship's status at `tick`.
        retreating: Whether it is retreating at `tick`. If so, it fires at its target but does not chase it.
        pick_tick: The tick of the selection.
        target: The id of the selected enemy.
        candidates: Every visible enemy, highest score first, with `ship`, `name`, `side`, `score`, `distance`, `terms`.
        margin: The highest score minus the second, or `None` if there is one candidate. In a tie the nearer wins.
        note: Why only the target's score is known, or `None` if all the scores are.
        follower: The name of the requested ship if it is in a swarm and used this ship's selection, or else `None`.
        sides: The names of the sides.
    """

    ship: int
    name: str
    side: int
    profile: str
    tick: int
    status: ShipStatusName
    retreating: bool
    pick_tick: int
    target: int
    candidates: tuple[ScoredEnemy, ...]
    margin: float | None = None
    note: str | None = None
    follower: str | None = None
    sides: tuple[str, ...]

    def _repr_html_(self) -> str:
        """Return a table of the candidates, for Jupyter."""
        rows: list[list[str | float]] = [
            [enemy.name, enemy.score, *enemy.terms.values()] for enemy in self.candidates[:MAX_NOTEBOOK_CANDIDATES]
        ]
        headings = ["enemy", "score", *self.candidates[0].terms]
        return format_html_table(f"{self.name} at tick {self.pick_tick}", headings, rows)

    def to_dict(self) -> dict[str, Any]:
        """Convert the explanation to JSON types.

        Returns:
            The object that `fleetsim explain --json` prints.
        """
        return convert_tuples_to_lists(asdict(self)) | {"version": VERSION, "rules": RULES}


def explain(
    replay: ReplaySource,
    ship: int | str,
    *,
    tick: int | None = None,
    time: float | None = None,
    progress: Progress | None = None,
) -> Explanation:
    """Rank every enemy as a ship did at its last target selection, by simulating the battle again.

    Args:
        replay: A path, a `Replay`, or the `Result` of a recorded battle.
        ship: A ship id, or a name such as "strike/3" or "Wolfpack/strike/3".
        tick: The last selection at or before this tick is explained. Give exactly one of `tick` and `time`.
        time: The same instant, in seconds.
        progress: Called with the number of ticks simulated, and the number needed to reach the selection.

    Returns:
        Each enemy's score and each weight's contribution. If the battle cannot be reproduced, only the target's.

    Raises:
        InputError: An argument is invalid, the replay is redacted, or the ship has selected no target by then.
        ReplayError: The replay is unreadable or damaged.
    """
    replay = open_replay(replay)
    header = replay.header
    ship_id = header.resolve_ship(ship)
    tick = replay.resolve_tick(tick, time)
    selection = None if header.redacted else replay.pick(ship_id, tick)
    if selection is None:
        cause = find_resimulation_blocker(header) or "the replay has no target selection by that ship"
        raise InputError(Fault(cause, file=str(replay.path)))
    if selection.leader != ship_id:
        leader_explanation = explain(replay, selection.leader, tick=selection.tick, progress=progress)
        return replace(leader_explanation, follower=header.ship_names[ship_id])

    explanation = _build_recorded_explanation(replay, ship_id, tick, selection)
    try:
        ranking = _resimulate_selection(replay, ship_id, selection, progress)
    except ReplayMismatchError as error:
        return replace(explanation, note=f"Only the target's score is known, because {error}.")
    margin = float(ranking.scores[0] - ranking.scores[1]) if len(ranking.scores) > 1 else None
    return replace(explanation, candidates=_build_candidates(header, ship_id, ranking), margin=margin)


def _build_recorded_explanation(replay: Replay, ship_id: int, tick: int, selection: TargetSelection) -> Explanation:
    """Return what the replay alone shows, in which the target is the only candidate."""
    header = replay.header
    squadron = header.get_squadron(ship_id)
    frame = replay.read_state(tick)
    target = _build_candidate(header, selection.target, sum(selection.terms.values()), None, selection.terms)
    return Explanation(
        ship=ship_id,
        name=header.ship_names[ship_id],
        side=squadron.side,
        profile=squadron.profile,
        tick=tick,
        status=_get_status(frame, ship_id),
        retreating=bool(frame.alive[ship_id] and frame.retreating[ship_id]),
        pick_tick=selection.tick,
        target=selection.target,
        candidates=(target,),
        sides=header.sides,
    )


def _get_status(frame: Frame, ship_id: int) -> ShipStatusName:
    """Return the status of a ship that has arrived."""
    if frame.alive[ship_id]:
        return "alive"
    return "fled" if frame.fled[ship_id] else "destroyed"


def _resimulate_selection(
    replay: Replay, ship_id: int, selection: TargetSelection, progress: Progress | None
) -> EnemyRanking:
    tick_count = selection.tick + 1

    def report_progress(completed_ticks: int) -> None:
        if progress is not None:
            progress(completed_ticks, tick_count)

    [ranking] = Resimulator(replay).rank_enemies(selection.tick, {ship_id: selection.target}, report_progress)
    report_progress(tick_count)
    return ranking


def _build_candidates(header: Header, ship_id: int, ranking: EnemyRanking) -> tuple[ScoredEnemy, ...]:
    keys = header.get_squadron(ship_id).terms
    return tuple(
        _build_candidate(header, enemy_id, score, distance, dict(zip(keys, contributions, strict=True)))
        for enemy_id, score, distance, contributions in zip(*(column.tolist() for column in ranking), strict=True)
    )


def _build_candidate(
    header: Header, enemy_id: int, score: float, distance: float | None, terms: dict[str, float]
) -> ScoredEnemy:
    terms = {key: value + 0.0 for key, value in terms.items()}  # so that none is -0.0
    return ScoredEnemy(
        enemy_id, header.ship_names[enemy_id], header.get_squadron(enemy_id).side, score, distance, terms
    )
