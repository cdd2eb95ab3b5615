"""Runs a battle one tick at a time. Tests read the engine's state through its properties."""

import numpy as np

from fleetsim.battle.battle import Battle
from fleetsim.battle.recorder import build_chunk, build_header
from fleetsim.battle.result_builder import build_result
from fleetsim.config.matchup import Matchup
from fleetsim.constants import ShipStatus
from fleetsim.engine.columns import SHIELD_COLUMN
from fleetsim.engine.driver import Driver
from fleetsim.engine.partition import Phase


class SteppedBattle:
    """A battle that a test steps through. The constructor runs tick 0, in which nothing moves or fires.

    `positions` and `velocities` map ship ids to initial values, as x + yj in arena coordinates.
    """

    def __init__(self, *fleets, seed=0, max_ticks=None, scenario=None, positions=None, velocities=None):
        battle = Battle(Matchup.from_sources(fleets, max_ticks=max_ticks, scenario=scenario))
        self.index = battle.index
        self.model = battle.model
        for ship_id, position in (positions or {}).items():
            ship = self.model.ships[ship_id]
            spawn_point = self.model.spawn_points[ship.side]
            ship.position = (position - spawn_point.position) / spawn_point.facing
        for ship_id, velocity in (velocities or {}).items():
            self.model.snapshots[ship_id].velocity = velocity
        self.header = build_header(self.index, self.model, seed, 1)
        self.driver = Driver(self.model, [seed], frame_stride=1, frame_capacity=1)
        self.tick = -1  # the last one completed
        self._events_by_tick = []
        self.step()

    def step(self):
        """Run one tick."""
        self.driver.run_slice(1)
        self.tick += 1
        self._events_by_tick.append(build_chunk(self.driver.take_recording(), self.tick, self.header).events)

    def iterate_ticks(self, until=None):
        """Step to the end of the battle, or through the tick `until`, and yield each tick after it has run."""
        while not self.is_over and self.tick != until:
            self.step()
            yield self.tick

    def run(self, until=None):
        """Step to the end of the battle, or through the tick `until`, and return `self`."""
        for _ in self.iterate_ticks(until):
            pass
        return self

    def fast_forward(self, until):
        """As `run`, but much faster, because it records no events."""
        battle = self.state.battle
        battle.frame_stride = 0
        while not self.is_over and battle.tick <= until:
            self.driver.run_slice(int(until + 1 - battle.tick))  # a tick costs at least 1, so this cannot overshoot
        battle.frame_stride = 1
        self.tick = int(self.driver.outcomes[0].ticks if self.is_over else until)
        return self

    def run_phase(self, phase):
        """Run one phase of the next tick. `step` may follow a phase before `Phase.COUNT_DOWN`, and repeats it."""
        self.state.worker.phase = phase
        self.driver.run_slice(1)
        self.state.worker.phase = Phase.ALL

    def get_latest_events(self, table):
        """Return the columns of one event table, for the last tick."""
        return self._events_by_tick[-1][table]

    def get_event_column(self, table, column, ship_id=None):
        """Return one column of an event table as a list, for all ticks so far. `ship_id` keeps one ship's rows."""
        values = self._concatenate_column(table, column)
        if ship_id is not None:
            values = values[self._concatenate_column(table, "ship") == ship_id]
        return values.tolist()

    def _concatenate_column(self, table, column):
        return np.concatenate([events[table][column] for events in self._events_by_tick])

    def has_seen(self, side, ship_id):
        """Return whether `side` has ever seen a ship. The battle must have fog."""
        return bool(self.state.sightings[side * len(self.ships) + ship_id].was_seen)

    @property
    def result(self):
        """The battle's result. Reading it runs the remaining ticks."""
        return build_result(self.index, self.run().driver)

    @property
    def state(self):
        """The engine's whole state, for tests that call kernels. Other tests use the properties below."""
        return self.driver.state

    @property
    def is_over(self):
        return bool(self.state.battle.index)

    @property
    def tick_seed(self):
        return self.state.battle.tick_seed

    @property
    def ships(self):
        return self.state.ships

    @property
    def alive_mask(self):
        """A new array that says whether each ship is on the field."""
        return self.ships["status"] == ShipStatus.ALIVE

    @property
    def velocities(self):
        """A new array of each ship's velocity, as x + yj. A ship that has left the field keeps its last one."""
        return self._merge_snapshots("velocity", self._gather_vectors("velocity"))

    @property
    def speeds(self):
        """A new array of the lengths of `velocities`."""
        return abs(self.velocities)

    @property
    def headings(self):
        """A new array of the unit vector that each ship faces."""
        return self._merge_snapshots("heading", self._gather_vectors("heading"))

    @property
    def shields(self):
        """A new array of each ship's remaining shield."""
        shields = self.state.leaves["columns"][self.ships["leaf_id"], SHIELD_COLUMN, self.ships["lane"]]
        return self._merge_snapshots("shield", shields)

    @property
    def desired_velocities(self):
        """A new array of the velocity that each ship steers toward, or 0 for one that is not on the field."""
        return np.where(self.alive_mask, self._gather_vectors("desired_velocity"), 0)

    @property
    def waypoint_mask(self):
        """A new array that says whether each ship is flying to a waypoint."""
        lane_masks = self.state.leaves["waypoint_mask"][self.ships["leaf_id"]]
        return self.alive_mask & (lane_masks >> self.ships["lane"] & 1 == 1)

    @property
    def waypoints(self):
        """A new array of the waypoint of each ship in `waypoint_mask`, and 0 for the others."""
        return np.where(self.waypoint_mask, self._gather_vectors("waypoint"), 0)

    def _gather_vectors(self, field):
        x, y = self.state.leaves[field][self.ships["leaf_id"], :, self.ships["lane"]].astype(float).T
        return x + 1j * y

    def _merge_snapshots(self, field, lane_values):
        return np.where(self.alive_mask, lane_values, self.state.snapshots[field])

    @property
    def stats(self):
        return self.state.stats

    @property
    def mounts(self):
        return self.state.mounts

    @property
    def projectiles(self):
        """The shells and missiles in flight."""
        return self.state.projectiles[: self.state.usage.projectile_count]

    @property
    def squadrons(self):
        return self.state.squadrons

    @property
    def move_commands(self):
        return self.state.move_commands
