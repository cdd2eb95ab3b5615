"""The built-in AIs, the autopilot and custom players."""

import pytest
from support.campaign_builders import add_force, create_campaign, create_corridor_campaign, list_class_names, play_turns

import fleetsim
from fleetsim import Admiral, Colony, InputError
from fleetsim.campaign.schema import Personality

OPEN_HEXES = "\n".join(["." * 16] * 7)


def create_open_campaign(*extra_worlds):
    return create_campaign(OPEN_HEXES, ("West", (3, 3), 0, 1), ("East", (15, 6), 1, 8), *extra_worlds)


def play_ai_turn(campaign, player):
    """Play one turn in which `player` controls side 0, and side 1 gives no orders."""
    campaign.play({1: {}}, players={0: player})


def test_a_colony_force_wanders_until_its_world_is_threatened_and_then_returns():
    campaign = create_open_campaign()
    force = add_force(campaign, 0, (8, 0), battleship=1)
    play_ai_turn(campaign, Colony())
    view = campaign.view(0)
    assert (view.memory["governors"], view.forces[force].order.kind) == ({"West": "search"}, "wander")
    assert list_class_names(view.forces["West/3"].ships) == ["fighter"] * 3
    add_force(campaign, 1, (0, 3), cruiser=1)
    view = campaign.view(0)
    order = Colony().orders(view).forces[force]
    assert (view.memory["governors"], order.to, order.direct) == ({"West": "defend"}, (3, 3), True)


def test_a_governor_sends_its_forces_to_recapture_its_world():
    campaign = create_open_campaign(("Outpost", (10, 0), 0, 1))
    force = add_force(campaign, 0, (12, 0), corvette=1)
    play_ai_turn(campaign, Colony())
    attacker = add_force(campaign, 1, (2, 3), cruiser=2)
    play_turns(campaign, {}, {"forces": {attacker: {"to": [3, 3]}}})
    view = campaign.view(0)
    orders = Colony().orders(view)
    assert (view.memory["governors"]["West"], orders.forces[force].to) == ("taken", (3, 3))


def test_an_admiral_reinforces_another_governors_world_and_a_colony_does_not():
    campaign = create_open_campaign(("Outpost", (9, 3), 0, 1))
    force = add_force(campaign, 0, (5, 3), destroyer=1)
    add_force(campaign, 1, (11, 3), destroyer=1)
    assert Admiral().orders(campaign.view(0)).forces[force].to == (9, 3)
    assert Colony().orders(campaign.view(0)).forces[force].kind == "wander"


def test_each_force_takes_the_nearest_unclaimed_goal_that_it_can_beat():
    campaign = create_open_campaign(("Fort", (4, 3), None, 8), ("Near", (5, 3), None, 1), ("Far", (3, 0), None, 1))
    forces = [add_force(campaign, 0, (3, 3), corvette=ship_count) for ship_count in (4, 3)]
    orders = Admiral().orders(campaign.view(0)).forces
    assert [orders[force].to for force in forces] == [(5, 3), (3, 0)]


@pytest.mark.parametrize(
    ("weights", "expected_goal"), [({"hunt": 9}, (1, 3)), ({"conquer": 9}, (3, 1)), ({"settle": 9}, (5, 3))]
)
def test_a_personality_weights_the_goals(weights, expected_goal):
    campaign = create_campaign(OPEN_HEXES, ("West", (3, 3), 0, 8), ("East", (3, 1), 1, 1), ("Free", (5, 3), None, 1))
    force = add_force(campaign, 0, (3, 3), destroyer=2)
    add_force(campaign, 1, (1, 3), fighter=1)
    assert Admiral(Personality(**weights)).orders(campaign.view(0)).forces[force].to == expected_goal


@pytest.mark.parametrize(
    ("policy", "expected_classes"),
    [("fortify", {"station"}), ("save", {"battleship", "cruiser"}), ("rush", {"bomber", "fighter", "corvette"})],
)
def test_a_personality_weights_the_build_policies(policy, expected_classes):
    campaign = create_corridor_campaign(
        "..", credits=10**5, classes={"battleship": {"unlock": 0}, "cruiser": {"unlock": 0}}
    )
    personality = Personality(**dict.fromkeys(("fortify", "save", "rush"), 0) | {policy: 1}, classes={"picket": 0})
    assert Admiral(personality).orders(campaign.view(0)).worlds["West"].build in expected_classes


class IdlePlayer:
    def orders(self, view):
        return {}


def test_an_admiral_builds_a_carrier_to_take_its_fighters_across_a_rift():
    campaign = create_corridor_campaign("==", builtin_classes=False, classes={"fighter": {}, "carrier": {}})
    add_force(campaign, 0, (0, 0), fighter=8)
    campaign.run(20, players={0: Admiral(), 1: IdlePlayer()})
    assert campaign.summary().winner == "Hegemony"
    assert {"carrier", "fighter"} <= {*list_class_names(campaign.fights()[-1].attacker.ships)}


@pytest.mark.parametrize("seed", range(4))
def test_an_admiral_conquers_a_colony_and_wins_nearly_all_its_attacks(seed):
    players = ["admiral", "colony"] if seed % 2 else ["colony", "admiral"]
    admiral_index = players.index("admiral")
    campaign = fleetsim.new_campaign(players=players, seed=seed)
    summary = campaign.run()
    attack_wins = [fight.won for fight in campaign.fights() if fight.attacker.side == admiral_index]
    assert (summary.winner, summary.ending) == (campaign.config.side_names[admiral_index], "conquest")
    assert sum(attack_wins) > 0.9 * len(attack_wins)


def test_admirals_make_pacts_and_end_them_to_finish_the_campaign():
    campaign = fleetsim.new_campaign(players=[{"personality": {"diplomacy": 1}}] * 3, size=(20, 16), seed=1)
    assert campaign.run().ending == "conquest"
    assert any(any(turn.partners) for turn in campaign.history())


class TurnCountingPlayer:
    """Counts turns in its memory, and gives one invalid order."""

    def orders(self, view):
        view.memory["turns"] = view.memory.get("turns", 0) + 1
        return {"forces": {"Missing/1": "wander"}, "worlds": dict.fromkeys(view.yards, "stop")}


def test_a_custom_player_keeps_its_memory_in_the_save_and_sees_its_refused_orders(working_directory, caplog):
    fleetsim.new_campaign("campaign.save", players=["custom", "colony"])
    for _ in range(2):
        campaign = fleetsim.open_campaign("campaign.save")
        campaign.run(2, players={"hegemony": TurnCountingPlayer()})
    assert campaign.view(0).memory == {"turns": 4}
    assert "there is no force of yours 'Missing/1'" in campaign.view(0).refused[0]
    assert "was refused" in caplog.text
    assert [*campaign.history()][-1].orders[0].worlds
    with pytest.raises(InputError, match="Hegemony has a custom player"):
        campaign.run()


def test_a_memory_that_cannot_be_saved_is_refused_before_the_turn():
    class SetStoringPlayer:
        def orders(self, view):
            view.memory["seen"] = {1, 2}
            return {}

    with pytest.raises(InputError, match="memory: contains a value that cannot be saved: type set"):
        fleetsim.new_campaign().run(players={0: SetStoringPlayer()})


def test_the_autopilot_does_not_replace_a_humans_orders():
    campaign = create_open_campaign(("Free", (5, 3), None, 1), ("Outpost", (0, 6), 0, 1))
    ordered_force = add_force(campaign, 0, (3, 3), corvette=4)
    idle_force = add_force(campaign, 0, (1, 3), corvette=3)
    play_turns(campaign, {"forces": {ordered_force: {"to": [15, 0], "only": {"corvette": 1}, "rest": "sentry"}}})
    for _ in range(2):
        play_turns(campaign, {"autopilot": True})
    view = campaign.view(0)
    scout = next(force for force in view.forces.values() if force.order and force.order.only)
    assert (view.forces[ordered_force].at, scout.order.to) == ((3, 3), (15, 0))
    assert (view.forces[idle_force].at, view.worlds["Free"].owner) == ((5, 3), 0)


def test_the_autopilot_reserves_the_credits_for_a_repeated_build():
    campaign = create_open_campaign(("Outpost", (0, 6), 0, 1), ("Other", (0, 0), 0, 1))
    play_turns(campaign, {"worlds": {"West": {"build": "corvette", "repeat": True}}})
    for _ in range(9):
        play_turns(campaign, {"autopilot": True})
        assert any(message.startswith("West launched 1 corvette") for message in campaign.view(0).news)


class StatefulPlayer:
    """Depends on the iteration order of `view.terrain`, and on tuples as keys and values of its memory."""

    def orders(self, view):
        goal = view.dice.choice([*view.terrain])
        view.memory[goal] = (*view.memory.get(goal, ()), view.turn)
        orders = Admiral().orders(view).to_dict()
        orders["forces"] |= {name: {"to": goal} for name in [*view.forces][:1] if view.route(name, [*goal])}
        return orders | {"pacts": {"League": "truce"}}


def test_a_custom_player_plays_a_resumed_campaign_identically(working_directory):
    expected_summary = fleetsim.new_campaign(sides=2, size=(20, 16)).run(12, players={0: StatefulPlayer()})
    fleetsim.new_campaign("campaign.save", sides=2, size=(20, 16)).run(6, players={0: StatefulPlayer()})
    campaign = fleetsim.open_campaign("campaign.save")
    assert campaign.run(6, players={0: StatefulPlayer()}) == expected_summary
    assert [message.partition(":")[0] for message in campaign.view(0).refused] == ["pacts.League"]
