"""The cases whose values are pinned. Each reads through the public API, and may write to the working directory."""

import csv
import shutil
import tomllib
from functools import partial
from pathlib import Path
from types import SimpleNamespace

from release.pinning import load_pins
from release.replay_records import record_again

import fleetsim

TEST_DIRECTORY = Path(__file__).parent.parent
INPUT_DIRECTORY = TEST_DIRECTORY / "release" / "inputs"
STORED_DIRECTORY = TEST_DIRECTORY / "release" / "stored"
PLAIN_REPLAY = TEST_DIRECTORY / "replay" / "version_1.msgpack"
SCENARIO_REPLAY = STORED_DIRECTORY / "scenario.msgpack"
REDACTED_REPLAY = STORED_DIRECTORY / "redacted.msgpack"
ENGINE_SAVE = TEST_DIRECTORY / "campaign" / "version_1.save"
QUICK_SAVE = STORED_DIRECTORY / "quick.save"
FINISHED_SAVE = STORED_DIRECTORY / "finished.save"
CHECKPOINT = TEST_DIRECTORY / "experiments" / "tuning" / "version_1.checkpoint"
STORED_FILES = [PLAIN_REPLAY, SCENARIO_REPLAY, REDACTED_REPLAY, ENGINE_SAVE, QUICK_SAVE, FINISHED_SAVE, CHECKPOINT]


class PassivePlayer:
    """Gives no orders, so that the stored standing orders stay in effect."""

    def orders(self, view):
        return {}


PASSIVE_PLAYERS = {"Sol": PassivePlayer(), "Exiles": PassivePlayer()}


def read_replay(path):
    replay = fleetsim.open_replay(path)
    last_tick = int(replay.ticks[-1])
    return SimpleNamespace(
        header=replay.header,
        ticks=replay.ticks,
        cut=replay.cut,
        ships=replay.ships,
        frames=list(replay.frames()),
        events=replay.events(),
        picks=[replay.pick(ship_id, last_tick) for ship_id in range(len(replay.ships.side))],
        result=replay.result,
    )


def read_redacted_replay():
    replay = read_replay(REDACTED_REPLAY)
    return SimpleNamespace(header=replay.header, picks=replay.picks)


def read_rerecorded_replay(path):
    record_again(path)
    return read_replay("new.msgpack")


def read_csv(path):
    """Map each column name to its cells. A byte-order mark is optional."""
    with open(path, encoding="utf-8-sig", newline="") as file:
        return {name: cells for name, *cells in zip(*csv.reader(file), strict=True)}


def export_csv_files():
    return SimpleNamespace(
        frames=SimpleNamespace(**read_csv(fleetsim.export(PLAIN_REPLAY, "frames.csv"))),
        events=SimpleNamespace(**read_csv(fleetsim.export(PLAIN_REPLAY, "events.csv", events=True))),
    )


def read_campaign(campaign):
    summary = campaign.summary()
    views = [campaign.view(side.name) for side in summary.sides]
    return SimpleNamespace(
        summary=summary,
        views=views,
        unlocked=[[design.name for design in view.unlocked] for view in views],
        random_draws=[view.dice.random() for view in views],
        history=list(campaign.history()),
        fights=campaign.fights(),
        fight_turns_by_side=[[fight.turn for fight in campaign.fights(side.name)] for side in summary.sides],
    )


def open_save_copy(path):
    return fleetsim.open_campaign(shutil.copy(path, "copy.save"))


def read_save(path):
    return read_campaign(open_save_copy(path))


def resume_save(path, turn_count, players=None):
    """Play `turn_count` turns, reopening the save after the first and the last, so that writing is covered too."""
    open_save_copy(path).run(1, players=players)
    fleetsim.open_campaign("copy.save").run(turn_count - 1, players=players)
    return read_campaign(fleetsim.open_campaign("copy.save"))


def simulate_scenario_battle(replay_path):
    fleet = INPUT_DIRECTORY / "fleet.toml"
    scenario = INPUT_DIRECTORY / "scenario.toml"
    fleetsim.simulate(fleet, fleet, scenario=scenario, seed=3, frame_stride=7, replay=replay_path)


def create_generated_campaign():
    campaign = fleetsim.new_campaign(sides=3, seed=5, size=(20, 14))
    return SimpleNamespace(
        terrain=[campaign.view(side).terrain for side in range(3)],
        worlds=[{name: world.at for name, world in campaign.view(side).worlds.items()} for side in range(3)],
    )


def read_input_files():
    campaign = fleetsim.new_campaign(map=INPUT_DIRECTORY / "map.toml", fights="engine")
    return SimpleNamespace(
        fleet=fleetsim.load_fleet(INPUT_DIRECTORY / "fleet.toml"),
        scenarios=[fleetsim.load_scenario(INPUT_DIRECTORY / name) for name in ("scenario.toml", "league.toml")],
        sides=campaign.summary().sides,
        view=campaign.view("Sol"),
        orders=campaign.check("Sol", tomllib.loads((INPUT_DIRECTORY / "orders.toml").read_text("utf-8"))),
    )


def refight_stored_fights():
    campaign = open_save_copy(ENGINE_SAVE)
    results = [campaign.refight(fight, f"{index}.msgpack") for index, fight in enumerate(campaign.fights()[::6])]
    return SimpleNamespace(digests=[result.digest for result in results])


def evaluate_weight_terms():
    """Return the value of each released weight term at each target selection of one battle."""
    terms = load_pins("names")["terms"]
    fleet = fleetsim.load_fleet(INPUT_DIRECTORY / "fleet.toml").to_dict()
    fleet["profiles"]["plain"]["weights"] = dict.fromkeys(terms, 1)
    result = fleetsim.simulate(fleet, fleet, max_ticks=400, replay="terms.msgpack")
    replay = fleetsim.open_replay(result)
    picks = [replay.pick(ship.id, tick) for ship in result.ships for tick in range(0, result.ticks, 20)]
    return {term: [pick.terms.get(term) for pick in picks if pick] for term in terms}


# These run no battle, so they must hold under every version of the battle rules.
STORED_CASES = {
    "plain_replay": partial(read_replay, PLAIN_REPLAY),
    "scenario_replay": partial(read_replay, SCENARIO_REPLAY),
    "redacted_replay": read_redacted_replay,
    "plain_replay_csv": export_csv_files,
    "engine_save": partial(read_save, ENGINE_SAVE),
    "quick_save": partial(read_save, QUICK_SAVE),
    "finished_save": partial(read_save, FINISHED_SAVE),
    "quick_save_resumed": partial(resume_save, QUICK_SAVE, 18, PASSIVE_PLAYERS),
    "generated_map": create_generated_campaign,
    "input_files": read_input_files,
}
# These run battles, so their pins are recorded again when `fleetsim.RULES` changes.
CURRENT_RULES_CASES = {
    "engine_save_resumed": partial(resume_save, ENGINE_SAVE, 6),
    "engine_save_refought": refight_stored_fights,
    "plain_replay_rerecorded": partial(read_rerecorded_replay, PLAIN_REPLAY),
    "scenario_replay_rerecorded": partial(read_rerecorded_replay, SCENARIO_REPLAY),
    "weight_terms": lambda: SimpleNamespace(values=evaluate_weight_terms()),
}
