"""A swept class has the cost that the same edit to its catalog gives, so a stated cost is kept."""

import pytest

import fleetsim

CATALOG = {
    "weapons": {"zap": {"damage": 10, "range": 300, "reload": 1}},
    "ships": {
        "stated": {"hull": 100, "speed": 100, "weapons": "zap", "cost": 600},
        "computed": {"hull": 100, "speed": 100, "weapons": "zap"},
    },
}


def sweep_costs(ship, vary, **sections):
    fleet = {"squadrons": [{"ship": ship}]} | sections
    sweep = fleetsim.sweep(fleet, vary, catalog=CATALOG, battles=1, max_ticks=1)
    return [point.cost for point in sweep.points]


@pytest.mark.parametrize("path", ["weapons.zap.damage", "ships.stated.hull"])
def test_a_cost_that_the_catalog_states_is_kept(path):
    assert sweep_costs("stated", {path: [10, 20]}) == [600, 600]


def test_a_cost_that_the_fleet_states_is_kept():
    ships = {"variant": {"base": "stated", "Cost": 50}}
    assert sweep_costs("variant", {"weapons.zap.damage": [10, 20]}, ships=ships) == [50, 50]


@pytest.mark.parametrize("reorder", [list, reversed])
def test_a_stated_cost_can_be_swept_with_a_weapon(reorder):
    vary = dict(reorder([("ships.stated.cost", [1, 2]), ("weapons.zap.damage", [20])]))
    assert sweep_costs("stated", vary) == [1, 2]


@pytest.mark.parametrize(
    ("ship", "path", "sections"),
    [
        ("computed", "weapons.zap.damage", {}),
        ("corvette", "weapons.laser.damage", {}),
        ("corvette", "ships.corvette.hull", {}),
        ("variant", "ships.variant.hull", {"ships": {"variant": {"base": "stated"}}}),
    ],
)
def test_a_computed_or_builtin_cost_follows_the_edit(ship, path, sections):
    low_cost, high_cost = sweep_costs(ship, {path: [10, 20]}, **sections)
    assert low_cost < high_cost


VARIANTS = {
    "copy": {"base": "stated"},
    "upgraded": {"base": "stated", "hull": 200, "weapons": ["zap", "laser"]},
    "rearmed": {"base": "stated", "weapons": "laser"},
    "second_copy": {"base": "copy"},
}


@pytest.mark.parametrize("is_in_catalog", [False, True])
@pytest.mark.parametrize("ship", VARIANTS)
def test_a_variant_of_a_stated_class_costs_what_editing_the_catalog_gives(ship, is_in_catalog):
    fleet = {"ships": {} if is_in_catalog else VARIANTS, "squadrons": [{"ship": ship}, {"ship": "stated"}]}

    def make_catalog(damage):
        weapons = {"zap": CATALOG["weapons"]["zap"] | {"damage": damage}}
        return {"weapons": weapons, "ships": CATALOG["ships"] | (VARIANTS if is_in_catalog else {})}

    sweep = fleetsim.sweep(fleet, {"weapons.zap.damage": [10, 20]}, catalog=make_catalog(10), battles=1, max_ticks=1)
    expected_costs = [fleetsim.load_fleet(fleet, catalog=make_catalog(damage)).cost for damage in (10, 20)]
    assert [point.cost for point in sweep.points] == expected_costs


def test_an_invalid_value_for_a_catalog_weapon_names_the_point():
    with pytest.raises(fleetsim.InputError, match=r"^fleet swept to -1: weapons\.zap\.damage: must be"):
        sweep_costs("stated", {"weapons.zap.damage": [-1]})
