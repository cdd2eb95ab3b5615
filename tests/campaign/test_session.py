"""Whole campaigns: resumption, fog of war, accounting and replays."""

import signal
import subprocess
import sys
import time
from collections import Counter
from copy import deepcopy
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fleetsim
from fleetsim.campaign.config import CampaignConfig
from fleetsim.campaign.context import CampaignContext
from fleetsim.campaign.hex_grid import get_hexes_within
from fleetsim.campaign.rules.visibility import WORLD_SIGHT_RADIUS, build_view
from fleetsim.campaign.terrain import HexTerrain, format_terrain_map

SMALL_MAP_SIZE = (20, 16)
MIXED_PLAYERS = ["admiral", "colony", "raider@weakest", "turtle"]
RUN_COMMAND = [sys.executable, "-m", "fleetsim", "campaign", "run"]


def test_resuming_in_a_new_process_gives_an_identical_save(working_directory):
    expected_summary = fleetsim.new_campaign("continuous.save", players=MIXED_PLAYERS, seed=3).run(40)
    fleetsim.new_campaign("resumed.save", players=MIXED_PLAYERS, seed=3).run(15)
    process = subprocess.run(
        [*RUN_COMMAND, "resumed.save", "--turns", "25"], capture_output=True, text=True, check=True
    )
    assert expected_summary.digest in process.stdout
    assert (working_directory / "continuous.save").read_bytes() == (working_directory / "resumed.save").read_bytes()
    assert expected_summary.battles > 30


def test_reopening_the_save_every_turn_gives_an_identical_campaign(working_directory):
    expected_summary = fleetsim.new_campaign(players=["admiral"] * 3, size=SMALL_MAP_SIZE, seed=8).run(60)
    fleetsim.new_campaign("campaign.save", players=["admiral"] * 3, size=SMALL_MAP_SIZE, seed=8)
    for _ in range(60):
        summary = fleetsim.open_campaign("campaign.save").run(1)
    assert summary == expected_summary


def test_sigkill_at_any_moment_leaves_a_save_that_opens_and_continues(working_directory):
    path = working_directory / "campaign.save"
    reference_campaign = fleetsim.new_campaign(seed=5, size=(30, 20), fights="quick")
    fleetsim.new_campaign(path, seed=5, size=(30, 20), fights="quick")
    for delay_seconds in (0.003, 0.011, 0.017, 0.029):
        initial_mtime = path.stat().st_mtime_ns
        with subprocess.Popen([*RUN_COMMAND, path]) as process:
            while path.stat().st_mtime_ns == initial_mtime and process.poll() is None:
                time.sleep(0.001)
            time.sleep(delay_seconds)
            process.send_signal(signal.SIGKILL)
        campaign = fleetsim.open_campaign(path)
        assert campaign.summary() == reference_campaign.run(campaign.turn - reference_campaign.turn)
    assert 4 <= campaign.turn < reference_campaign.run().turn


def randomize_hidden_state(context, side_index, rng):
    """Return a copy of `context` with different terrain, worlds, forces and credits wherever the side cannot see."""
    state = deepcopy(context.state)
    explored_terrain = context.pathfinders[side_index].explored_terrain
    sensor_hexes = [force.position for force in state.forces if force.side == side_index]
    sensor_hexes += [world.position for world in state.worlds if world.owner == side_index]
    visible_hexes = {position for center in sensor_hexes for position in get_hexes_within(center, WORLD_SIGHT_RADIUS)}
    terrain_map = {
        position: terrain if position in explored_terrain else rng.choice([*HexTerrain])
        for position, terrain in context.terrain_map.items()
    }
    hidden_hexes = [
        position for position in terrain_map if position not in visible_hexes and position not in context.worlds_by_hex
    ]
    for force in state.forces:
        if force.position not in visible_hexes:
            force.position = hidden_hexes.pop(rng.randrange(len(hidden_hexes)))
            force.ships = context.ship_classes.create_ships("battleship", 3)
    for world in state.worlds:
        if world.position not in visible_hexes:
            world.owner = (side_index + 1) % len(state.sides)
            world.stations = context.ship_classes.create_ships("station", 7)
    for rival in state.sides[:side_index] + state.sides[side_index + 1 :]:
        rival.credits = 10**6
        rival.credits_earned = 10**6
        rival.created_force_count = 999
        rival.fight_count = 999
    state.battle_count += 50
    map_spec = context.config.map.model_copy(update={"hexes": format_terrain_map(terrain_map)})
    return CampaignContext(CampaignConfig(map_spec, context.config.catalog, context.config.seed), state)


@pytest.mark.parametrize("player", [fleetsim.Admiral(), fleetsim.Colony()])
def test_hidden_state_changes_neither_a_sides_view_nor_its_orders(player):
    campaign = fleetsim.new_campaign(players=MIXED_PLAYERS, seed=4)
    rng = Random(0)
    order_count = 0
    for _ in range(12):
        campaign.run(4)
        for side_index in range(4):
            altered_context = randomize_hidden_state(campaign._context, side_index, rng)
            assert build_view(altered_context, side_index) == campaign.view(side_index)
            expected_orders = player.orders(campaign.view(side_index))
            assert player.orders(build_view(altered_context, side_index)) == expected_orders
            rival_index = (side_index + 1) % 4
            assert build_view(altered_context, rival_index) != campaign.view(rival_index)
            order_count += len(expected_orders.forces) + len(expected_orders.worlds)
    assert order_count > 100


@settings(max_examples=12)
@given(
    seed=st.integers(0, 10**6),
    players=st.lists(st.sampled_from([*MIXED_PLAYERS, "admiral@timid"]), min_size=2, max_size=5),
    difficulty=st.sampled_from(["easy", "brutal"]),
    force_limit=st.sampled_from([3, 16]),
)
def test_credits_and_ships_are_conserved(seed, players, difficulty, force_limit):
    map_document = {"force_limit": force_limit, "profiles": {"timid": {"base": "balanced", "retreat_hull": 0.6}}}
    campaign = fleetsim.new_campaign(
        seed=seed, players=players, difficulty=difficulty, size=SMALL_MAP_SIZE, map=map_document
    )
    campaign.run(70)
    assert_history_matches_summary(campaign)


@pytest.mark.parametrize("options", [{"fights": "quick", "size": SMALL_MAP_SIZE}, {"map": "straits"}])
def test_credits_and_ships_are_conserved_with_quick_fights_and_on_a_builtin_map(options):
    campaign = fleetsim.new_campaign(**options)
    campaign.run(70)
    assert_history_matches_summary(campaign)


def assert_history_matches_summary(campaign):
    """Assert that the credits and ships recomputed from the history equal what each side has."""
    summary = campaign.summary()
    map_spec = campaign.config.map
    expected_credits = recompute_credits(campaign)
    expected_ship_counts = recompute_ship_counts(campaign)
    for side_index, side in enumerate(summary.sides):
        assert side.credits == expected_credits[side_index] == map_spec.credits + side.earned - side.spent
        for totals in side.classes:
            assert totals.afloat == expected_ship_counts[side_index, totals.ship] == totals.built - totals.lost
        view = campaign.view(side_index)
        assert all(len(force.ships) <= map_spec.force_limit for force in view.forces.values())
        assert view.refused == ()
    assert summary.battles > 0


def recompute_credits(campaign):
    """Return each side's credits, asserting that every payment is the class's price and was affordable."""
    map_spec = campaign.config.map
    credits = [map_spec.credits] * len(map_spec.sides)
    owners = {}
    for turn in campaign.history():
        for side_index, class_name, amount in turn.payments:
            assert amount == campaign.config.ship_classes.designs[class_name].price
            credits[side_index] -= amount
        assert min(credits) >= 0
        owners |= {ownership.world: ownership.owner for ownership in turn.holdings}
        if turn.number > 0:
            for side_index, side_spec in enumerate(map_spec.sides):
                income = sum(world.income for world in map_spec.worlds if owners[world.name] == side_index)
                credits[side_index] += round(side_spec.handicap * income)
    return credits


def recompute_ship_counts(campaign):
    """Return ship counts by side and class, asserting that every mobile ship built after turn 0 was paid for."""
    ship_counts = Counter()
    prepaid_counts = Counter()
    for turn in campaign.history():
        for side_index, class_name, _ in turn.payments:
            prepaid_counts[side_index, class_name] += campaign.config.ship_classes.designs[class_name].batch
        for side_index, class_name, amount in turn.ships:
            ship_counts[side_index, class_name] += amount
            if amount > 0 and turn.number > 0 and class_name != "station":
                prepaid_counts[side_index, class_name] -= amount
            assert prepaid_counts[side_index, class_name] >= 0
        for fight in turn.fights:
            for combatant in (fight.attacker, fight.defender):
                ship_counts.subtract((combatant.side, ship.kind) for ship in combatant.ships)
                ship_counts.update((combatant.side, ship.kind) for ship in combatant.left)
    return ship_counts


def test_any_fight_can_be_written_as_a_replay(working_directory):
    fleetsim.new_campaign("campaign.save", players=["admiral@threat", "raider"], size=SMALL_MAP_SIZE).run(40)
    campaign = fleetsim.open_campaign("campaign.save")
    for fight in campaign.fights()[::7]:
        result = campaign.refight(fight, "fight.msgpack")
        hulls = [ship.hull for ship in result.ships if ship.side == 0 and ship.status != "destroyed"]
        assert (result.digest, hulls) == (fight.digest, [ship.hull for ship in fight.attacker.left])
    assert fleetsim.verify("fight.msgpack")
    assert "re-simulated" in campaign.refight(fight._replace(digest="0" * 16), "fight.msgpack").sides[0].name


def test_duel_tables_rank_classes_as_the_engine_does():
    campaign = fleetsim.new_campaign(fights="quick")
    get_kill = campaign._save.duel_tables.get_kill_probability
    get_capture = campaign._save.duel_tables.get_capture_probability
    names = [design.name for design in campaign.config.ship_classes.mobile_designs]
    assert get_kill("fighter", "bomber") > 0.5 > get_kill("fighter", "corvette") > get_kill("fighter", "battleship") > 0
    assert all(
        get_kill(first, second) + get_kill(second, first) == pytest.approx(1) for first in names for second in names
    )
    assert get_capture("battleship", 1) > get_capture("corvette", 1) > get_capture("corvette", 5) > 0


def test_an_interrupted_turn_is_rolled_back(monkeypatch):
    expected_summary = fleetsim.new_campaign(size=SMALL_MAP_SIZE).run(10)
    campaign = fleetsim.new_campaign(size=SMALL_MAP_SIZE)
    summary_before_interrupt = campaign.run(5)
    with monkeypatch.context() as patch:
        patch.setattr("fleetsim.campaign.rules.turn.collect_income", lambda _: signal.raise_signal(signal.SIGINT))
        with pytest.raises(KeyboardInterrupt):
            campaign.play()
    assert campaign.summary() == summary_before_interrupt
    assert campaign.run(5) == expected_summary
