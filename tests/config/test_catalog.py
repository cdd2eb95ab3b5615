"""Definitions inherit, replace and are priced across catalog layers."""

import pickle

import pytest

from fleetsim import InputError, load_catalog, load_fleet, load_scenario

STANDARD_CATALOG = load_catalog()


def test_a_class_inherits_from_its_bases_and_is_tagged_with_their_names():
    catalog = load_catalog(
        {"ships": {"ace": {"base": "Veteran", "hull": 50}, "Veteran": {"base": "fighter", "armor": 1}}}
    )
    ship = catalog.ships["ace"]
    assert (ship.hull, ship.armor, ship.speed) == (50, 1, STANDARD_CATALOG.ships["fighter"].speed)
    assert ship.tags == ("ace", "veteran", "fighter", "small_craft")


def test_a_definition_can_inherit_from_the_one_that_it_replaces():
    ship = load_catalog({"ships": {"Corvette": {"base": "corvette", "hull": 1}}}).ships["Corvette"]
    assert (ship.hull, ship.weapons) == (1, STANDARD_CATALOG.ships["corvette"].weapons)


def test_a_replaced_weapon_rearms_the_built_in_classes_that_carry_it():
    fleet = load_fleet({"weapons": {"LASER": {"base": "laser", "damage": 99}}, "squadrons": [{"ship": "corvette"}]})
    assert [fleet.weapons[name].damage for name in fleet.ships["corvette"].weapons] == [99, 99]


def test_a_replaced_weapon_changes_the_cost_of_the_classes_that_carry_it():
    ships = load_catalog({"weapons": {"laser": {"base": "laser", "damage": 99}}}).ships
    assert ships["corvette"].cost > 3 * STANDARD_CATALOG.ships["corvette"].cost
    assert ships["fighter"] == STANDARD_CATALOG.ships["fighter"]


def test_shared_definitions_cannot_be_changed_but_can_be_pickled():
    fleet = load_fleet("vanguard")
    for table in (fleet.profiles["balanced"].weights, fleet.ships, STANDARD_CATALOG.weapons):
        with pytest.raises(TypeError, match="cannot be changed"):
            table["near"] = 1
    assert pickle.loads(pickle.dumps(fleet)) == fleet


def test_a_profiles_weights_override_those_of_its_base_in_any_spelling():
    catalog = load_catalog(
        {"profiles": {"mine": {"base": "no_overkill", "weights": {"Enemy.DPS/enemy.hull": 5, "near": 1}}}}
    )
    assert catalog.profiles["mine"].weights == {"Enemy.DPS/enemy.hull": 5, "overkill": -1e6, "near": 1}


def test_the_classic_profiles_differ_only_in_their_weights():
    profiles = [STANDARD_CATALOG.profiles[name] for name in ("nearest", "weakest", "threat", "no_overkill", "random")]
    assert len({profile.model_dump_json(exclude={"weights", "description"}) for profile in profiles}) == 1


def test_a_cost_that_is_not_given_follows_the_formula():
    gun = {"damage": 18, "range": 1200, "reload": 20, "tracking": 60}
    catalog = load_catalog(
        {"weapons": {"gun": gun}, "ships": {"a": {"hull": 50, "armor": 10, "speed": 400, "weapons": "gun"}}}
    )
    assert catalog.ships["a"].cost == round((115 * (1 + 0.9 * 2 * 0.75 * 0.9 * 2)) ** 0.5 * 2, 2)


def test_an_unchanged_copy_costs_the_same_and_an_upgrade_costs_more():
    ships = load_catalog({"ships": {"copy": {"base": "bomber"}, "tough": {"base": "bomber", "hull": 325}}}).ships
    assert (ships["copy"].cost, ships["tough"].cost) == (ships["bomber"].cost, 2 * ships["bomber"].cost)


def test_a_catalog_file_applies_to_any_fleet_and_its_errors_name_that_file(working_directory):
    (working_directory / "game.toml").write_text("[ships.X-Wing]\nhull = 30\nspeed = 200")
    assert load_fleet({"squadrons": [{"ship": "x_wing"}]}, catalog="game.toml").squadrons[0].ship == "X-Wing"
    (working_directory / "game.toml").write_text("[ships.X-Wing]\nhull = 30")
    with pytest.raises(InputError, match=r"^game.toml: ships.X-Wing.speed: is required$"):
        load_fleet("wolfpack", catalog="game.toml")


def test_user_ship_names_lists_the_classes_that_catalog_and_scenario_define_or_redefine():
    ships = {"sloop": {"base": "fighter"}, "corvette": {"base": "corvette"}, "cutter": {"base": "sloop"}}
    catalog = load_catalog({"ships": ships, "weapons": {"laser": {"base": "laser", "damage": 99}}})
    scenario = load_scenario({"ships": {"Sloop": {"base": "sloop"}, "barge": {"base": "cutter"}}}, catalog=catalog)
    assert STANDARD_CATALOG.user_ship_names == ()
    assert catalog.user_ship_names == ("sloop", "corvette", "cutter")
    assert scenario.definitions.user_ship_names == ("corvette", "cutter", "Sloop", "barge")


def test_only_a_cost_from_a_user_file_counts_as_stated():
    catalog = load_catalog({"ships": {"stated": {"base": "corvette", "cost": 600}, "variant": {"base": "stated"}}})
    assert [name for name, ship in catalog.ships.items() if ship.has_stated_cost] == ["stated"]
    rearmed = {"weapons": {"laser": {"base": "laser", "damage": 99}}, "squadrons": [{"ship": "stated"}]}
    assert not load_fleet(rearmed, catalog=catalog).ships["stated"].has_stated_cost
    assert catalog.ships["stated"].has_stated_cost


def test_a_replacement_can_name_its_base_with_its_own_spelling():
    ship = load_catalog({"ships": {"Corvette": {"base": "Corvette", "hull": 1}}}).ships["Corvette"]
    assert ship.weapons == STANDARD_CATALOG.ships["corvette"].weapons
