"""Write a campaign fight's replay to a file: the stored replay if there is one, or else a re-simulation."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING

from fleetsim import version
from fleetsim.arguments import StrPath
from fleetsim.campaign.history import FightRecord
from fleetsim.campaign.resolvers import build_matchup, simulate_fight
from fleetsim.campaign.save.file import SaveFile
from fleetsim.campaign.ship_classes import format_ships
from fleetsim.config.fleet import Fleet
from fleetsim.errors import InputError
from fleetsim.formatting import escape_control_characters
from fleetsim.limits import MAX_NAME_LENGTH

if TYPE_CHECKING:
    from fleetsim.result import Result

logger = logging.getLogger(__name__)


def write_fight_replay(save: SaveFile, fight: FightRecord, destination: StrPath, *, overwrite: bool) -> Result:
    """Write the replay to `destination`, a file or a directory as in `simulate`, and return the battle's result."""
    if fight.digest is None:
        raise InputError("this campaign has quick fights, which have no replay")
    if content := save.read_replay(fight):
        return _write_stored_replay(content, destination, overwrite=overwrite)
    return _resimulate_fight(save, fight, destination, overwrite=overwrite)


def _write_stored_replay(content: bytes, destination: StrPath, *, overwrite: bool) -> Result:
    from fleetsim.replay.destination import write_replay_file
    from fleetsim.replay.reader import open_replay

    def write_content(path: Path) -> Result:
        path.write_bytes(content)
        if (result := open_replay(path).result) is None:
            raise InputError("the save is damaged: the fight's replay is incomplete")
        return result

    return write_replay_file(destination, write_content, overwrite=overwrite)


def _resimulate_fight(save: SaveFile, fight: FightRecord, destination: StrPath, *, overwrite: bool) -> Result:
    """Simulate the fight again. If the rules have changed, label the side names, which every view shows."""
    from fleetsim.battle.simulation import simulate  # loads the engine

    matchup = build_matchup(save.config, fight.attacker, fight.defender)
    attacker, defender = matchup.fleets
    if not _is_reproducible(save, fight):
        logger.warning(
            "This fight has no stored replay and ran under other rules, so it is re-simulated under rules %d. "
            "Stored outcome: %s.",
            version.RULES,
            escape_control_characters(_format_stored_outcome(fight, matchup.side_names)),
        )
        attacker = _label_fleet(attacker, had_won=fight.won)
        defender = _label_fleet(defender, had_won=not fight.won)
    return simulate(
        attacker, defender, seed=fight.seed, max_ticks=matchup.max_ticks, replay=destination, overwrite=overwrite
    )


def _is_reproducible(save: SaveFile, fight: FightRecord) -> bool:
    if save.header.rules != version.RULES:
        return False
    return simulate_fight(save.config, fight.attacker, fight.defender, fight.seed).digest == fight.digest


def _label_fleet(fleet: Fleet, *, had_won: bool) -> Fleet:
    """Mark the fleet's name as re-simulated. The label is a suffix, because the viewer elides a long name's middle."""
    label = " (had won; re-simulated)" if had_won else " (re-simulated)"
    return fleet.model_copy(update={"name": fleet.name[: MAX_NAME_LENGTH - len(label)] + label})


def _format_stored_outcome(fight: FightRecord, side_names: list[str]) -> str:
    return (
        f"{side_names[0]} {'beat' if fight.won else 'failed against'} {side_names[1]}, "
        f"with {format_ships(fight.attacker.left)} left against {format_ships(fight.defender.left)}"
    )
