"""Builds the model's order and objective arrays."""

import math
from functools import cached_property
from typing import TypedDict

import numpy as np

from fleetsim.battle.deployment import Deployment
from fleetsim.battle.indexing import BattleIndex, IndexedSquadron
from fleetsim.config.scenario import Objective
from fleetsim.constants import MAX_TIME, NO_INDEX, TICKS_PER_SECOND, ObjectiveKind, OrderKind
from fleetsim.engine.model import ObjectiveRow, OrderRow, PointRow
from fleetsim.engine.structs import StructArray


class OrderTables(TypedDict):
    """The fields of a `Model` that describe orders and objectives."""

    orders: StructArray[OrderRow]
    order_points: StructArray[PointRow]
    objectives: StructArray[ObjectiveRow]


class OrderTableBuilder:
    """Resolves each squadron's order, with its defaults, and each side's objectives."""

    def __init__(self, index: BattleIndex, deployment: Deployment) -> None:
        self._index = index
        self._deployment = deployment
        self._objectives = [
            (side, objective) for side, spec in enumerate(index.matchup.scenario.sides) for objective in spec.objectives
        ]
        self._counted_first_ships = [  # for each objective, the first ship of each squadron that it counts
            {squadron.first_ship for squadron in index.find_objective_squadrons(side, objective)}
            for side, objective in self._objectives
        ]

    def build_tables(self) -> OrderTables:
        """Return the arrays."""
        orders = []
        points: list[complex] = []
        for squadron in self._index.squadrons:
            first_point = len(points)
            points += self._get_order_points(squadron)
            orders.append(self._build_order_row(squadron, range(first_point, len(points))))
        rows = OrderRow.from_rows(orders)
        rows["is_escorted"] = np.isin(np.arange(len(rows)), rows["escorted_squadron_id"])
        return OrderTables(
            orders=rows,
            order_points=PointRow.from_rows([(point,) for point in points]),
            objectives=ObjectiveRow.from_rows([self._build_objective_row(*item) for item in self._objectives]),
        )

    def _build_objective_row(self, side: int, objective: Objective) -> ObjectiveRow:
        ship_count = sum(squadron.spec.count for squadron in self._index.find_objective_squadrons(side, objective))
        return ObjectiveRow.create_row(
            kind=ObjectiveKind[objective.kind.upper()],
            side=side,
            center=complex(*objective.position or (0, 0)),
            radius=objective.radius,
            required_ship_count=objective.count or (1 if objective.kind == "reach" else ship_count),
            required_hold_ticks=round(objective.seconds * TICKS_PER_SECOND) if objective.kind == "hold" else 0,
        )

    def _find_objectives(self, squadron: IndexedSquadron) -> dict[int, Objective]:
        """Return the objectives that count the squadron's ships, by id."""
        return {
            objective_id: objective
            for objective_id, (_, objective) in enumerate(self._objectives)
            if squadron.first_ship in self._counted_first_ships[objective_id]
        }

    def _get_order_points(self, squadron: IndexedSquadron) -> list[complex]:
        """Return the order's points, relative to the side's spawn point."""
        order = squadron.spec.order
        origin = self._deployment.origins[squadron.side] if self._index.is_player_squadron(squadron) else 0j
        points = [order.point] if order.point is not None else order.points or []
        return [origin + complex(*point) for point in points]

    def _build_order_row(self, squadron: IndexedSquadron, point_ids: range) -> OrderRow:
        order = squadron.spec.order
        objectives = self._find_objectives(squadron)
        destinations = [objective for objective in objectives.values() if objective.kind == "reach" and objective.ships]
        zones = [objective for objective in (*destinations, *objectives.values()) if objective.has_zone]
        zone = zones[0] if zones and order.point is None else None
        timeout_seconds = order.get_argument("limit")
        return OrderRow.create_row(
            kind=OrderKind.GOTO if destinations and order.kind == "chase" else OrderKind[order.kind.upper()],
            first_ship=squadron.ship_ids.start,
            end_ship=squadron.ship_ids.stop,
            initial_centroid=self._compute_centroid(squadron),
            arrival_tick=round(squadron.spec.arrives * TICKS_PER_SECOND),
            sensor_range=self._index.get_sensor_range(squadron),
            objective_mask=sum(1 << objective_id for objective_id in objectives),
            zone_center=complex(*zone.position) if zone and zone.position else 0j,
            zone_radius=zone.radius if zone else 0.0,
            first_point=point_ids.start,
            end_point=point_ids.stop,
            leash=order.get_argument("leash") or 0.0,
            escorted_squadron_id=self._get_escorted_id(squadron) if order.kind == "escort" else NO_INDEX,
            swarm_ring_share=order.get_argument("share") or 0.0,
            flank_width=order.get_argument("width") * self._get_flank_sign(squadron) if order.kind == "flank" else 0.0,
            kite_range=order.range or 0.0,
            timeout_ticks=MAX_TIME if timeout_seconds is None else round(timeout_seconds * TICKS_PER_SECOND),
        )

    def _compute_centroid(self, squadron: IndexedSquadron) -> complex:
        first = squadron.first_ship - self._index.first_ships[squadron.side]
        count = squadron.spec.count
        positions = self._deployment.positions[squadron.side][first : first + count]
        return complex(math.fsum(positions.real.tolist()) / count, math.fsum(positions.imag.tolist()) / count)

    def _get_flank_sign(self, squadron: IndexedSquadron) -> int:
        """Return 1 to flank on the left, or -1 on the right."""
        if squadron.spec.order.side is not None:
            return 1 if squadron.spec.order.side == "left" else -1
        return 1 if squadron.first_ship in self._left_flank_first_ships else -1

    @cached_property
    def _left_flank_first_ships(self) -> set[int]:
        """The first ship of each squadron in the left half of its side's flanking squadrons."""
        first_ships = set()
        for side in self._index.sides:
            flankers = [
                squadron for squadron in self._index.get_side_squadrons(side) if squadron.spec.order.kind == "flank"
            ]
            flankers.sort(key=lambda squadron: -self._compute_centroid(squadron).imag)
            first_ships |= {squadron.first_ship for squadron in flankers[: (len(flankers) + 1) // 2]}
        return first_ships

    def _get_escorted_id(self, squadron: IndexedSquadron) -> int:
        named_id = self._squadron_ids.get((squadron.side, squadron.spec.order.squadron or ""))
        return self._default_escorted_ids[squadron.side] if named_id is None else named_id

    @cached_property
    def _squadron_ids(self) -> dict[tuple[int, str], int]:
        """By side and name. Of squadrons that share a name, it has the first."""
        ids: dict[tuple[int, str], int] = {}
        for squadron_id, squadron in enumerate(self._index.squadrons):
            ids.setdefault((squadron.side, squadron.spec.name), squadron_id)
        return ids

    @cached_property
    def _default_escorted_ids(self) -> list[int]:
        """For each side, the squadron that it must protect or deliver, or else its most expensive that is no escort."""
        squadrons = self._index.squadrons

        def get_priority(squadron_id: int) -> tuple[bool, float]:
            squadron = squadrons[squadron_id]
            objectives = self._find_objectives(squadron).values()
            is_named = any(objective.ships and objective.kind in ("protect", "reach") for objective in objectives)
            return is_named, squadron.spec.count * squadron.ship_class.cost

        candidate_ids = [index for index, squadron in enumerate(squadrons) if squadron.spec.order.kind != "escort"]
        return [
            max((index for index in candidate_ids if squadrons[index].side == side), key=get_priority, default=NO_INDEX)
            for side in self._index.sides
        ]
