"""`report`: statistics of a recorded battle, by squadron, class, weapon and weight."""

from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fleetsim.analysis.event_totals import EventTotals
from fleetsim.analysis.frame_sampler import FrameSampler
from fleetsim.analysis.resimulation import ReplayMismatchError
from fleetsim.analysis.weight_influence import SelectionSampler, WeightInfluence
from fleetsim.arguments import Progress
from fleetsim.formatting import format_html_table
from fleetsim.replay.header import Circle, Header
from fleetsim.replay.reader import Replay, ReplaySource, open_replay
from fleetsim.result import convert_tuples_to_lists
from fleetsim.version import RULES, VERSION

MAX_SAMPLED_FRAMES = 240  # evenly spaced


@dataclass(frozen=True)
class AmountByClass:
    """The part of a total that is due to one side's ship class.

    Attributes:
        side: The index of the side, or `None` for collisions.
        ship: The name of the class, or "collision".
        amount: A share, a number of ships or an amount of damage, depending on the total.
    """

    side: int | None
    ship: str
    amount: float


@dataclass(frozen=True)
class SquadronReport:
    """The statistics of one squadron.

    Attributes:
        name: Its name.
        side: The index of its side.
        ship: The name of its class.
        ships: The number of its ships.
        cost: The total cost of its ships.
        destroyed: The number that were destroyed.
        fled: The number that fled.
        damage_dealt: The damage from its weapons that shields and hulls absorbed.
        idle: The share of its ships' time with no enemy in their longest range, or `None` if none was sampled.
        chased: The share of its ships' time with a target, by the target's class, largest first.
        killed_by: The number of its ships destroyed, by the killer's class, largest first.
    """

    name: str
    side: int
    ship: str
    ships: int
    cost: float
    destroyed: int
    fled: int
    damage_dealt: float
    idle: float | None
    chased: tuple[AmountByClass, ...]
    killed_by: tuple[AmountByClass, ...]


@dataclass(frozen=True)
class ClassReport:
    """The damage that one side's ship class dealt.

    Attributes:
        side: The index of the side.
        ship: The name of the class.
        damaged: The damage that shields and hulls absorbed, by the target's class, largest first.
    """

    side: int
    ship: str
    damaged: tuple[AmountByClass, ...]


@dataclass(frozen=True)
class WeaponReport:
    """The statistics of one side's weapon.

    Attributes:
        name: Its name.
        side: The index of its side.
        shots: The number of shots fired at ships.
        hits: The number of those shots that hit.
        accuracy: `hits / shots`, or `None` if `shots` is 0.
        intercepts: The number of missiles shot down.
        shield: The damage that shields absorbed.
        hull: The damage that hulls absorbed.
        armor: The damage that armor blocked.
        overkill: The damage in excess of the targets' remaining hull.
    """

    name: str
    side: int
    shots: int
    hits: int
    accuracy: float | None
    intercepts: int
    shield: float
    hull: float
    armor: float
    overkill: float


class ShipTracks(NamedTuple):
    """The paths of a sample of the ships, and the positions of all deaths. Positions are x + yj, in meters."""

    sides: NDArray[np.int64]  # [sampled ship]
    positions: NDArray[np.complex128]  # [time, sampled ship]
    death_sides: NDArray[np.int64]  # [destroyed ship]
    death_positions: NDArray[np.complex128]  # [destroyed ship]
    terrain: tuple[Circle, ...]


@dataclass(frozen=True, kw_only=True)
class Report:
    """The statistics of one battle. `plot` draws them.

    Attributes:
        headline: The winner and the ending in one line.
        duration: The battle's length in simulated seconds.
        sides: The names of the sides.
        squadrons: Each squadron's losses, damage, targets and idle time.
        classes: The damage that each side's classes dealt to each enemy class.
        weapons: Each weapon's accuracy, and the components of its damage.
        deciders: For each profile, the share of its target selections that each weight decided.
        note: Why `deciders` could not be computed, or `None` if it could.
        times: The time of each sampled frame, in seconds.
        strengths: [side][time]: the share of the side that is on the field, weighted by cost and hull.
        tracks: The paths of a sample of the ships, and the positions of all deaths.
    """

    headline: str
    duration: float
    sides: tuple[str, ...]
    squadrons: tuple[SquadronReport, ...]
    classes: tuple[ClassReport, ...]
    weapons: tuple[WeaponReport, ...]
    deciders: tuple[WeightInfluence, ...]
    note: str | None
    times: tuple[float, ...] = field(repr=False)
    strengths: tuple[tuple[float, ...], ...] = field(repr=False)
    tracks: ShipTracks = field(repr=False, compare=False)

    def _repr_html_(self) -> str:
        """Return a table of the squadrons, for Jupyter."""
        headings = ["squadron", "side", "ships", "destroyed", "damage dealt", "top target class", "top killer class"]
        rows: list[list[str | float]] = [
            [
                squadron.name,
                self.sides[squadron.side],
                squadron.ships,
                squadron.destroyed,
                squadron.damage_dealt,
                _get_top_class_name(squadron.chased),
                _get_top_class_name(squadron.killed_by),
            ]
            for squadron in self.squadrons
        ]
        return format_html_table(self.headline, headings, rows)

    def to_dict(self) -> dict[str, Any]:
        """Convert the report to JSON types.

        Returns:
            The object that `fleetsim report --json` prints, which omits `tracks`.
        """
        values = {key: value for key, value in asdict(self).items() if key != "tracks"}
        return convert_tuples_to_lists(values) | {"version": VERSION, "rules": RULES}


def report(replay: ReplaySource, *, progress: Progress | None = None) -> Report:
    """Compute the statistics of a recorded battle. It is simulated again to measure the influence of each weight.

    Args:
        replay: A path, a `Replay`, or the `Result` of a recorded battle.
        progress: Called with the work done and the total.

    Returns:
        The statistics by squadron, class, weapon and weight, which `plot` can draw.

    Raises:
        InputError: `replay` is not a recorded battle, or its stored inputs are invalid.
        ReplayError: The replay is unreadable or damaged.
    """
    replay = open_replay(replay)
    header = replay.header
    totals = EventTotals(header)
    selection_sampler = SelectionSampler(replay)
    frame_sampler = FrameSampler(header, totals.class_ids)
    frame_indices = np.linspace(0, len(replay.ticks) - 1, MAX_SAMPLED_FRAMES).round().astype(int)
    sampled_ticks = np.unique(replay.ticks[frame_indices])
    tick_count = replay.last_tick + 1

    def report_progress(completed_ticks: int) -> None:
        """Count each tick twice: once when it is read, and once when it is simulated."""
        if progress is not None:
            progress(completed_ticks, 2 * tick_count)

    for span in replay.iterate_spans():
        events = replay.events(span.start, span.stop)
        totals.add_events(events)
        selection_sampler.add_selections(events.picks)
        for tick in sampled_ticks[(span.start <= sampled_ticks) & (sampled_ticks < span.stop)].tolist():
            frame_sampler.add_frame(replay.frame(tick))
        report_progress(span.stop)

    influences: tuple[WeightInfluence, ...] = ()
    note = None
    try:
        influences = selection_sampler.compute_influences(lambda tick: report_progress(tick_count + tick))
    except ReplayMismatchError as error:
        note = f"The influence of each weight is unknown, because {error}."
    return Report(
        headline=replay.headline,
        duration=replay.duration,
        sides=header.sides,
        squadrons=_build_squadron_reports(replay, totals, frame_sampler),
        classes=_build_class_reports(totals),
        weapons=_build_weapon_reports(header, totals),
        deciders=influences,
        note=note,
        times=tuple((sampled_ticks / header.ticks_per_second).tolist()),
        strengths=tuple(map(tuple, np.transpose(frame_sampler.strengths).round(4).tolist())),
        tracks=_build_tracks(replay, frame_sampler),
    )


def _get_top_class_name(amounts: tuple[AmountByClass, ...]) -> str:
    return amounts[0].ship if amounts else ""


def _build_class_amounts(totals: EventTotals, amounts: NDArray[Any]) -> tuple[AmountByClass, ...]:
    """Return the nonzero `amounts`, largest first. They are indexed by class id, and any extra one is of collisions."""
    classes: list[tuple[int | None, str]] = [*totals.classes, (None, "collision")]
    entries = [AmountByClass(*classes[class_id], amounts[class_id].item()) for class_id in np.flatnonzero(amounts)]
    return tuple(sorted(entries, key=lambda entry: -entry.amount))


def _build_squadron_reports(replay: Replay, totals: EventTotals, sampler: FrameSampler) -> tuple[SquadronReport, ...]:
    fled_counts = np.bincount(replay.ships.squadron, replay.frame(replay.last_tick).fled)
    reports = []
    for squadron_id, squadron in enumerate(replay.header.squadrons):
        sample_count = sampler.sample_counts[squadron_id]
        target_counts = sampler.target_counts[squadron_id]
        death_counts = totals.death_counts[squadron_id]
        reports.append(
            SquadronReport(
                name=squadron.name,
                side=squadron.side,
                ship=squadron.ship,
                ships=squadron.count,
                cost=squadron.count * squadron.cost,
                destroyed=int(death_counts.sum()),
                fled=int(fled_counts[squadron_id]),
                damage_dealt=float(totals.squadron_damage[squadron_id]),
                idle=float(sampler.idle_counts[squadron_id] / sample_count) if sample_count else None,
                chased=_build_class_amounts(totals, target_counts / max(target_counts.sum(), 1)),
                killed_by=_build_class_amounts(totals, death_counts),
            )
        )
    return tuple(reports)


def _build_class_reports(totals: EventTotals) -> tuple[ClassReport, ...]:
    return tuple(
        ClassReport(side, class_name, _build_class_amounts(totals, damage))
        for (side, class_name), damage in zip(totals.classes, totals.class_damage, strict=True)
    )


def _build_weapon_reports(header: Header, totals: EventTotals) -> tuple[WeaponReport, ...]:
    reports = []
    for weapon_id, weapon in enumerate(header.weapons):
        shot_count = int(totals.shot_counts[weapon_id])
        hit_count = int(totals.hit_counts[weapon_id])
        reports.append(
            WeaponReport(
                name=weapon.name,
                side=weapon.side,
                shots=shot_count,
                hits=hit_count,
                accuracy=hit_count / shot_count if shot_count else None,
                intercepts=int(totals.intercept_counts[weapon_id]),
                **{component: float(damage[weapon_id]) for component, damage in totals.weapon_damage.items()},
            )
        )
    return tuple(reports)


def _build_tracks(replay: Replay, sampler: FrameSampler) -> ShipTracks:
    last_frame = replay.frame(replay.last_tick)
    return ShipTracks(
        sides=replay.ships.side[sampler.tracked_ids],
        positions=np.array(sampler.positions),
        death_sides=replay.ships.side[last_frame.destroyed],
        death_positions=(last_frame.x + 1j * last_frame.y)[last_frame.destroyed],
        terrain=replay.header.terrain,
    )
