"""The rules of a turn, on small maps."""

import pytest
from support.campaign_builders import (
    AMPLE_CREDITS,
    add_force,
    create_campaign,
    create_corridor_campaign,
    list_class_names,
    make_goto_orders,
    play_turns,
)

import fleetsim
from fleetsim import InputError
from fleetsim.campaign.rules.combat import FightOutcome

LONG_CORRIDOR = "." * 14


@pytest.mark.parametrize(
    ("terrain", "ships", "expected_distance"),
    [
        (".", {"fighter": 1}, 4),
        ("~", {"fighter": 1}, 2),
        (":", {"fighter": 1}, 4),
        (":", {"corvette": 1}, 2),
        (".", {"fighter": 1, "battleship": 1}, 2),
        ("=", {"fighter": 12, "carrier": 1}, 2),
    ],
)
def test_terrain_and_the_slowest_class_set_a_forces_speed(terrain, ships, expected_distance):
    campaign = create_corridor_campaign(terrain * 12 + "..")
    force = add_force(campaign, 0, (0, 0), **ships)
    play_turns(campaign, make_goto_orders(force, [13, 0]))
    assert campaign.view(0).forces[force].at == (expected_distance, 0)


@pytest.mark.parametrize(
    ("terrain", "ships"), [("=", {"fighter": 1}), ("=", {"fighter": 13, "carrier": 1}), (":", {"cruiser": 1})]
)
def test_an_order_across_impassable_terrain_is_refused(terrain, ships):
    campaign = create_corridor_campaign(f".{terrain}.....")
    force = add_force(campaign, 0, (0, 0), **ships)
    with pytest.raises(InputError, match="no way"):
        play_turns(campaign, make_goto_orders(force, [3, 0]))


def test_a_force_replans_its_route_around_a_barrier_that_it_discovers():
    campaign = create_campaign("..........\n......*...\n......*...", ("West", (0, 2), 0, 1), ("East", (9, 0), 1, 1))
    force = add_force(campaign, 0, (0, 2), fighter=1)
    play_turns(campaign, make_goto_orders(force, [8, 2]), turn_count=4)
    assert campaign.view(0).forces[force].at == (8, 2)


@pytest.mark.parametrize(("direct", "expected_position"), [(True, (1, 2)), (False, (3, 2))])
def test_a_direct_goto_is_canceled_where_its_three_directions_are_blocked(direct, expected_position):
    campaign = create_campaign("....\n.*..\n..*.\n.*..\n....", ("West", (0, 2), 0, 1), ("East", (3, 4), 1, 1))
    force = add_force(campaign, 0, (0, 2), fighter=1)
    play_turns(campaign, make_goto_orders(force, [3, 2], direct=direct), turn_count=3)
    viewed_force = campaign.view(0).forces[force]
    assert (viewed_force.order, viewed_force.at) == (None, expected_position)


def test_a_goto_ends_at_its_move_limit():
    campaign = create_corridor_campaign(LONG_CORRIDOR)
    force = add_force(campaign, 0, (0, 0), fighter=1)
    play_turns(campaign, make_goto_orders(force, [12, 0], limit=6), turn_count=3)
    assert campaign.view(0).forces[force].at == (6, 0)


def test_forces_merge_up_to_the_limit():
    campaign = create_corridor_campaign(LONG_CORRIDOR, force_limit=5)
    donor = add_force(campaign, 0, (0, 0), corvette=4)
    recipient = add_force(campaign, 0, (2, 0), fighter=3)
    play_turns(campaign, make_goto_orders(donor, [2, 0]))
    assert {name: len(force.ships) for name, force in campaign.view(0).forces.items()} == {donor: 2, recipient: 5}


def test_only_the_detachment_follows_its_order():
    campaign = create_corridor_campaign(LONG_CORRIDOR)
    original_force = add_force(campaign, 0, (0, 0), corvette=2, fighter=3)
    play_turns(campaign, make_goto_orders(original_force, [4, 0], only={"Fighter": 1}))
    assert [(force.at, len(force.ships)) for force in campaign.view(0).forces.values()] == [((0, 0), 4), ((4, 0), 1)]


def test_small_craft_cannot_be_left_in_a_rift():
    campaign = create_corridor_campaign("==....")
    force = add_force(campaign, 0, (1, 0), carrier=1, fighter=2)
    with pytest.raises(InputError, match="no berth"):
        play_turns(campaign, make_goto_orders(force, [3, 0], only={"carrier": 1}))


def test_small_craft_are_lost_with_their_carrier_in_a_rift():
    def destroy_first_defender(attacker, defender, seed):
        return FightOutcome(False, ((), defender.ships[1:]), ({}, {}), None)

    campaign = create_corridor_campaign("====")
    campaign._create_resolver = lambda _: destroy_first_defender
    add_force(campaign, 1, (2, 0), carrier=2, fighter=14)
    play_turns(campaign, make_goto_orders(add_force(campaign, 0, (1, 0), frigate=1), [2, 0]))
    view = campaign.view(1)
    assert [list_class_names(force.ships) for force in view.forces.values()] == [["carrier", *["fighter"] * 12]]
    assert "East/2 lost 2 fighter that had no berth." in view.news


def test_a_build_costs_credits_and_turns_and_repeats():
    campaign = create_corridor_campaign(LONG_CORRIDOR, credits=230, classes={"corvette": {"turns": 2}})
    play_turns(campaign, {"worlds": {"West": {"build": "corvette", "repeat": True}}})
    assert (campaign.view(0).credits, campaign.view(0).forces) == (230 - 60 + 40, {})
    play_turns(campaign, turn_count=3)
    assert [list_class_names(force.ships) for force in campaign.view(0).forces.values()] == [["corvette", "corvette"]]
    play_turns(campaign, {"worlds": {"West": "stop"}})
    assert campaign.view(0).yards["West"] == (None, None)


def test_a_class_unlocks_by_credits_earned_and_not_by_credits_held():
    campaign = create_corridor_campaign(LONG_CORRIDOR, credits=AMPLE_CREDITS, classes={"frigate": {"unlock": 80}})
    play_turns(campaign)
    with pytest.raises(InputError, match="needs 80 credits earned, and you have earned 40"):
        play_turns(campaign, {"worlds": {"West": "frigate"}})
    play_turns(campaign)
    play_turns(campaign, {"worlds": {"West": "frigate"}})
    assert campaign.view(0).yards["West"].job.kind == "frigate"


def test_survivors_keep_their_damage_until_a_world_repairs_it():
    campaign = create_corridor_campaign(LONG_CORRIDOR, ("Free", (2, 0), None, 2))
    force = add_force(campaign, 0, (1, 0), destroyer=1, frigate=1)
    play_turns(campaign, make_goto_orders(force, "Free"))
    fight = campaign.fights()[0]
    view = campaign.view(0)
    assert (list_class_names(fight.defender.ships), view.worlds["Free"].owner) == (["station"] * 2, 0)
    damaged_ship = min(fight.attacker.left, key=lambda ship: ship.hull / view.navy.designs[ship.kind].hull)
    max_hull = view.navy.designs[damaged_ship.kind].hull
    assert damaged_ship.hull < 0.8 * max_hull
    assert dict(view.forces[force].ships)[damaged_ship.kind] == pytest.approx(damaged_ship.hull + 0.2 * max_hull)


def test_a_free_world_keeps_its_damage_into_the_next_fight():
    campaign = create_corridor_campaign(LONG_CORRIDOR, ("Free", (2, 0), None, 1))
    for _ in range(2):
        play_turns(campaign, make_goto_orders(add_force(campaign, 0, (1, 0), corvette=1), "Free"))
    first_fight, second_fight = campaign.fights()
    assert second_fight.defender.ships == first_fight.defender.left != first_fight.defender.ships


def test_the_forces_on_a_hex_defend_in_order_of_strength():
    campaign = create_corridor_campaign(LONG_CORRIDOR)
    add_force(campaign, 1, (2, 0), fighter=1)
    add_force(campaign, 1, (2, 0), corvette=1)
    force = add_force(campaign, 0, (1, 0), destroyer=3)
    play_turns(campaign, make_goto_orders(force, [2, 0]))
    assert [list_class_names(fight.defender.ships) for fight in campaign.fights()] == [["corvette"], ["fighter"]]
    assert campaign.view(0).forces[force].at == (2, 0)


@pytest.mark.parametrize(
    ("options", "expected_fight_count"), [({}, 0), ({"engage": True}, 1), ({"engage": True, "odds": 10}, 0)]
)
def test_a_force_attacks_an_enemy_beside_its_route_only_as_ordered(options, expected_fight_count):
    campaign = create_campaign("........\n........", ("West", (0, 0), 0, 1), ("East", (7, 1), 1, 1))
    add_force(campaign, 1, (2, 1), fighter=1)
    play_turns(campaign, make_goto_orders(add_force(campaign, 0, (0, 0), corvette=2), [4, 0], **options))
    assert len(campaign.fights()) == expected_fight_count


def test_defenders_that_flee_retreat_one_hex():
    profiles = {"timid": {"base": "balanced", "retreat_hull": 1}}
    worlds = [{"name": "West", "at": [0, 0], "owner": 1}, {"name": "East", "at": [9, 0], "owner": 2}]
    campaign = fleetsim.new_campaign(
        map={"hexes": "." * 10, "worlds": worlds, "profiles": profiles}, players=["human", "human@timid"]
    )
    defender = add_force(campaign, 1, (5, 0), corvette=1)
    play_turns(campaign, make_goto_orders(add_force(campaign, 0, (4, 0), picket=2), [5, 0]))
    assert (campaign.fights()[0].won, campaign.view(1).forces[defender].at) == (True, (6, 0))


def test_a_pact_needs_both_sides_and_holds_through_the_turn_that_cancels_it():
    campaign = create_corridor_campaign("..")
    attack_orders = make_goto_orders(add_force(campaign, 0, (2, 0), battleship=1), "East")
    play_turns(campaign, {"pacts": {"League": "offer"}})
    assert (campaign.view(0).sides[1].has_pact, campaign.view(1).sides[0].offers_pact) == (False, True)
    play_turns(campaign, attack_orders, {"pacts": {"Hegemony": "offer"}})
    play_turns(campaign, attack_orders | {"pacts": {"League": "end"}})
    assert (campaign.fights(), campaign.view(1).news) == ([], ("Your pact with Hegemony has ended.",))
    play_turns(campaign, attack_orders)
    assert campaign.summary().headline == "Hegemony wins by conquest on turn 4"


def test_a_side_with_ships_and_no_world_lasts_ten_turns():
    campaign = create_corridor_campaign(LONG_CORRIDOR)
    add_force(campaign, 1, (5, 0), fighter=1)
    play_turns(campaign, make_goto_orders(add_force(campaign, 0, (14, 0), cruiser=1), "East"), turn_count=10)
    assert not campaign.is_over
    play_turns(campaign)
    assert (campaign.summary().winner, campaign.summary().sides[1].out) == ("Hegemony", 11)


@pytest.mark.parametrize(("owner", "expected_winner"), [(1, "League"), (None, None)])
def test_the_leader_wins_at_the_turn_limit(owner, expected_winner):
    campaign = create_corridor_campaign(LONG_CORRIDOR, ("Middle", (7, 0), owner, 1), turn_limit=2)
    play_turns(campaign, turn_count=2)
    assert (campaign.summary().winner, campaign.summary().ending) == (expected_winner, "turn_limit")
    with pytest.raises(InputError, match="the campaign is over"):
        play_turns(campaign)


def test_difficulty_is_a_handicap_that_every_side_can_see():
    campaign = fleetsim.new_campaign(players=["human", "colony"], difficulty="Hard")
    assert [side.handicap for side in campaign.view(0).sides] == [1, 1.4]
    assert (campaign.view(0).income, campaign.view(1).income) == (100, 140)


def test_a_force_in_a_nebula_is_visible_only_from_adjacent_hexes():
    campaign = create_corridor_campaign(".~.........")
    add_force(campaign, 1, (2, 0), fighter=1)
    add_force(campaign, 1, (3, 0), corvette=1)
    add_force(campaign, 1, (4, 0), frigate=1)
    assert [contact.at for contact in campaign.view(0).contacts] == [(3, 0)]
    add_force(campaign, 0, (1, 0), fighter=1)
    assert [contact.at for contact in campaign.view(0).contacts] == [(2, 0), (3, 0)]
