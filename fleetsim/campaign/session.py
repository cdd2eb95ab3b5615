"""`Campaign`, and the functions that create and open one."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from fleetsim.arguments import Progress, StrPath, to_path, validate_int
from fleetsim.campaign import limits
from fleetsim.campaign.config_builder import MapSource, PlayerSource, build_config
from fleetsim.campaign.context import CampaignContext
from fleetsim.campaign.duel_tables import build_duel_tables, resolve_quick_fight
from fleetsim.campaign.history import Combatant, FightRecord, TurnRecord
from fleetsim.campaign.observation import Player, View
from fleetsim.campaign.order_collection import (
    OrdersSource,
    SideDecision,
    accept_orders,
    create_builtin_player,
    request_orders,
)
from fleetsim.campaign.orders import TurnOrders
from fleetsim.campaign.resolvers import record_fight, simulate_fight
from fleetsim.campaign.rules.combat import FightOutcome, FightResolver
from fleetsim.campaign.rules.turn import create_initial_context, play_turn
from fleetsim.campaign.rules.visibility import build_view
from fleetsim.campaign.save.fight_replays import write_fight_replay
from fleetsim.campaign.save.file import SaveFile
from fleetsim.campaign.save.schema import compute_state_digest
from fleetsim.campaign.summary import Summary, build_summary
from fleetsim.config.catalog import CatalogSource
from fleetsim.errors import InputError, add_error_location
from fleetsim.storage.atomic_write import check_writable

if TYPE_CHECKING:
    from fleetsim.result import Result

type SideKey = int | str  # a side's index from 0, or its name
type CampaignSource = Campaign | StrPath


def new_campaign(
    save: StrPath | None = None,
    *,
    sides: int | None = None,
    players: Sequence[PlayerSource] = (),
    seed: int = 0,
    map: MapSource = None,
    size: tuple[int, int] | None = None,
    difficulty: str | None = None,
    turn_limit: int | None = None,
    fights: str | None = None,
    catalog: CatalogSource = None,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Campaign:
    """Create a campaign at turn 0.

    Args:
        save: The path of the save file. By default the campaign is kept only in memory.
        sides: The number of sides, from 2 to 8. By default it follows from `map` and `players`, or is 4.
        players: The players of the first sides. Each is "admiral", "colony", "human", "custom", a personality's file
            or built-in name, any of those with "@profile", or a dict with the keys of a map's `[[sides]]`.
        seed: The random seed, which determines the generated map and every random draw.
        map: A map's path, built-in name or dict. By default a map is generated.
        size: The columns and rows of a generated map. By default 40 and 30.
        difficulty: "easy", "normal", "hard" or "brutal", which multiplies the AIs' income by 0.7, 1, 1.4 or 2.
        turn_limit: The last turn. By default the map's, or 400.
        fights: "engine" to simulate each fight, or "quick" to draw its outcome from duel tables. By default the
            map's, or "engine".
        catalog: Extra weapon, class and profile definitions: a `Catalog`, a path or a dict.
        overwrite: Whether to replace a file at `save`.
        progress: Called with the work done and the total, while duel tables are measured.

    Returns:
        The new campaign.

    Raises:
        InputError: An argument or file is invalid, or `save` cannot be written.
        OSError: The disk is full, or has failed.
    """
    path = None if save is None else to_path(save, "save")
    if path is not None:
        check_writable(path, overwrite=overwrite, can_overwrite=lambda _: False)  # a save cannot be regenerated
    map_settings = {"size": size, "turn_limit": turn_limit, "fights": fights}
    config = build_config(
        map,
        side_count=sides,
        players=[players] if isinstance(players, str) else players,
        difficulty=difficulty,
        catalog=catalog,
        seed=seed,
        map_overrides={key: value for key, value in map_settings.items() if value is not None},
    )
    duel_tables = build_duel_tables(config, progress) if config.map.fights == "quick" else None
    context = create_initial_context(config)
    return Campaign(SaveFile.create(path, config, duel_tables, context.record, context.state, overwrite=overwrite))


def open_campaign(save: CampaignSource) -> Campaign:
    """Open a saved campaign.

    Args:
        save: The path of a save file, or a `Campaign`, which is returned unchanged.

    Returns:
        The campaign, at its last complete turn.

    Raises:
        InputError: The file cannot be read, is not a save, or is corrupt.
    """
    return save if isinstance(save, Campaign) else Campaign(SaveFile.from_path(to_path(save, "save")))


class Campaign:
    """A campaign, from `new_campaign` or `open_campaign`. Each turn played is appended to its save.

    Attributes:
        config: The map, sides and ship classes, which never change.
    """

    def __init__(self, save: SaveFile) -> None:
        self._save = save
        self.config = save.config
        self._context = CampaignContext(save.config, save.read_state())

    @property
    def path(self) -> Path | None:
        """The path of the save file, or None if the campaign is kept only in memory."""
        return self._save.path

    @property
    def turn(self) -> int:
        """The last turn played."""
        return self._context.state.turn

    @property
    def is_over(self) -> bool:
        """Whether the campaign has ended."""
        return self._context.state.ending is not None

    @property
    def humans(self) -> list[str]:
        """The names of the human sides that have not been eliminated."""
        return [
            side_spec.name
            for side_spec, side in zip(self.config.map.sides, self._context.state.sides, strict=True)
            if side_spec.player == "human" and side.elimination_turn is None
        ]

    def summary(self) -> Summary:
        """Summarize the current state, with no fog of war.

        Returns:
            The turn, the winner, each side's totals and a digest of the state.
        """
        return build_summary(self._context, compute_state_digest(self._context.state))

    def view(self, side: SideKey) -> View:
        """Build the view from which a side gives its next orders.

        Args:
            side: The side's name, or its index from 0.

        Returns:
            What the side knows.

        Raises:
            InputError: There is no such side.
        """
        return build_view(self._context, self.config.get_side_index(side))

    def check(self, side: SideKey, orders: OrdersSource) -> TurnOrders:
        """Validate a side's orders without playing them.

        Args:
            side: The side's name, or its index from 0.
            orders: A dict with the structure of an orders file, or a built-in player's orders.

        Returns:
            The orders as they would be executed, with canonical names and any autopilot orders.

        Raises:
            InputError: There is no such side, or an order is invalid.
        """
        view = self.view(side)
        return accept_orders(orders, self.config.map.sides[view.side], view).orders

    def run(
        self,
        turns: int | None = None,
        *,
        players: Mapping[SideKey, Player] | None = None,
        autopilot: bool = False,
        progress: Progress | None = None,
    ) -> Summary:
        """Play turns in which AIs control every side.

        Args:
            turns: The maximum number of turns to play. By default it plays to the end.
            players: AIs that replace the configured players, by side name or index.
            autopilot: Whether admirals play the human and custom sides that are not in `players`.
            progress: Called after each turn with the turns played and the total.

        Returns:
            The summary after the last turn played.

        Raises:
            InputError: An argument is invalid, a human or custom side has no AI, or the save cannot be written.
            OSError: The disk is full, or has failed.
        """
        turn_count = self.config.map.turn_limit - self.turn
        if turns is not None:
            turn_count = min(validate_int(turns, "turns", 0, limits.MAX_TURNS), turn_count)
        for played_count in range(1, turn_count + 1):
            if self.is_over:
                break
            self.play(players=players, autopilot=autopilot)
            if progress is not None:
                progress(played_count, turn_count)
        return self.summary()

    def play(
        self,
        orders: Mapping[SideKey, OrdersSource] | None = None,
        *,
        players: Mapping[SideKey, Player] | None = None,
        autopilot: bool = False,
    ) -> None:
        """Play one turn, and append it to the save. On an exception, the campaign is unchanged.

        Args:
            orders: Orders by side name or index. Each has the structure of an orders file.
            players: AIs that replace the configured players of the sides that are not in `orders`.
            autopilot: Whether admirals play the human and custom sides that are in neither `orders` nor `players`.

        Raises:
            InputError: The campaign is over, one of `orders` is invalid, a human or custom side has neither orders
                nor an AI, or the save cannot be written.
            OSError: The disk is full, or has failed.
        """
        if self.is_over:
            raise InputError(f"the campaign is over: {self.summary().headline}")
        self._save.check_appendable()
        views = [build_view(self._context, side_index) for side_index in range(len(self.config.side_names))]
        orders_by_index = self._resolve_side_keys(orders or {})
        players_by_index = self._resolve_side_keys(players or {})
        decisions = [self._get_decision(view, orders_by_index, players_by_index, autopilot=autopilot) for view in views]
        replays: list[bytes] = []
        try:
            for side, decision in zip(self._context.state.sides, decisions, strict=True):
                side.packed_memory = decision.packed_memory
                side.order_errors = [str(fault) for fault in decision.faults]
            valid_orders = [decision.orders for decision in decisions]
            record = play_turn(self._context, views, valid_orders, self._create_resolver(replays))
            self._save.append_turn(record, self._context.state, replays)
        except BaseException:
            self._context = CampaignContext(self.config, self._save.read_state())  # roll back the partial turn
            raise

    def _create_resolver(self, replays: list[bytes]) -> FightResolver:
        """Return the fight resolver. With a save file, it appends each engine fight's replay to `replays`."""

        def resolve_and_record(attacker: Combatant, defender: Combatant, seed: int) -> FightOutcome:
            outcome, replay = record_fight(self.config, attacker, defender, seed)
            replays.append(replay)
            return outcome

        if self._save.duel_tables is not None:
            return partial(resolve_quick_fight, self.config, self._save.duel_tables)
        # The rules cannot change while a campaign is in memory, so `refight` reproduces its fights exactly.
        return partial(simulate_fight, self.config) if self.path is None else resolve_and_record

    def _resolve_side_keys[Value](self, values_by_side: Mapping[SideKey, Value]) -> dict[int, Value]:
        return {self.config.get_side_index(side): value for side, value in values_by_side.items()}

    def _get_decision(
        self, view: View, orders: Mapping[int, OrdersSource], players: Mapping[int, Player], *, autopilot: bool
    ) -> SideDecision:
        """Get the orders of `view.side` from `orders`, or else from `players`, or else from its built-in AI."""
        side_spec = self.config.map.sides[view.side]
        side = self._context.state.sides[view.side]
        if side.elimination_turn is not None:
            return SideDecision(TurnOrders(), [], side.packed_memory)
        if view.side in orders:
            with add_error_location(file=f"the orders of {side_spec.name}"):
                return accept_orders(orders[view.side], side_spec, view)
        if view.side not in players and not autopilot and side_spec.player in ("human", "custom"):
            raise InputError(
                f"{side_spec.name} has a {side_spec.player} player, "
                "so it needs orders, an entry in players, or autopilot"
            )
        return request_orders(players.get(view.side, create_builtin_player(side_spec)), side_spec, view)

    def history(self) -> Iterator[TurnRecord]:
        """Iterate over the turns played, with no fog of war.

        Returns:
            An iterator of each turn's record, from turn 0. It raises `InputError` if a stored turn is corrupt.
        """
        return self._save.iter_turns()

    def fights(self, side: SideKey | None = None) -> list[FightRecord]:
        """List the fights so far.

        Args:
            side: A side's name or index, to list only its fights. By default all are listed.

        Returns:
            The fights, in chronological order.

        Raises:
            InputError: There is no such side, or a stored turn is corrupt.
        """
        side_index = None if side is None else self.config.get_side_index(side)
        fights = (fight for turn in self.history() for fight in turn.fights)
        return [
            fight for fight in fights if side_index is None or side_index in (fight.attacker.side, fight.defender.side)
        ]

    def get_fight(self, number: int, side: SideKey | None = None) -> FightRecord:
        """Look up a fight by its number.

        Args:
            number: The fight's number in `fights(side)`, from 1.
            side: A side's name or index, to count only its fights.

        Returns:
            The fight's record.

        Raises:
            InputError: There is no such side, or `number` is out of range.
        """
        fights = self.fights(side)
        if not fights:
            raise InputError("there has been no fight yet")
        return fights[validate_int(number, "fight", 1, len(fights)) - 1]

    def resolve_fog_side(self, fog: SideKey | None, *, whole: bool) -> SideKey | None:
        """Choose the side whose fog of war to show, so that by default nothing hidden is revealed to a human player.

        Args:
            fog: A side's name or index. By default the human side, while one is playing.
            whole: Whether to show no fog, even while a human is playing.

        Returns:
            The side, or None for no fog.

        Raises:
            InputError: Both `fog` and `whole` are set, or neither is and several humans are playing.
        """
        if whole and fog is not None:
            raise InputError("fog and whole cannot be used together")
        if whole or fog is not None or self.is_over or not self.humans:
            return fog
        if len(self.humans) > 1:
            raise InputError(f"several humans are playing, so set whole, or set fog to one of {', '.join(self.humans)}")
        return self.humans[0]

    def refight(self, fight: FightRecord, replay: StrPath, *, overwrite: bool = False) -> Result:
        """Write a fight's stored replay to a file.

        A fight with no stored replay is re-simulated. If it ran under other rules, its stored outcome is logged, and
        the sides' names in the replay and the result say "re-simulated".

        Args:
            fight: One of `fights()`.
            replay: A file to write, or a directory in which to name one after the battle.
            overwrite: Whether to replace a file at `replay` that is not a replay.

        Returns:
            The battle's result.

        Raises:
            InputError: The fight is a quick fight, its stored replay is corrupt, or `replay` cannot be written.
        """
        return write_fight_replay(self._save, fight, replay, overwrite=overwrite)
