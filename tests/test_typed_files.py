"""Every type of hand-written file accepts the same syntax variants, and reports the same errors."""

import re
from pathlib import Path

import pytest

import fleetsim
from fleetsim import InputError

# Each has an integer 3, a decimal 1.5, a quoted name and a key with an underscore.
FILE_TEXTS = {
    "fleet": """\
name = "Çà 艦隊"
[ships.raider]
base = "corvette"
shield_regen = 1.5
weapons = ["pulse_cannon"]
[profiles.hunter.weights]
shields_down = 2
[[squadrons]]
ship = "raider"
profile = "hunter"
count = 3
""",
    "scenario": """\
name = "Çà 艦隊"
max_ships = 3
on_timeout = "cost"
classes = ["corvette"]
[[terrain]]
kind = "rock"
position = [0, 900]
radius = 1.5
""",
    "map": """\
name = "Çà 艦隊"
turn_limit = 3
fights = "engine"
[[sides]]
name = "Sol"
player = "colony"
handicap = 1.5
[[sides]]
name = "Mu"
profile = "no_overkill"
""",
    "personality": """\
description = "Çà 艦隊"
hunt = 3
passers_by = 0.5
caution = 1.5
[classes]
frigate = 4
""",
    "orders": """\
# Çà 艦隊
turn = 1
[forces.FORCE]
kind = "goto"
to = "HOME"
limit = 3
odds = 1.5
[worlds]
HOME = "corvette"
""",
}


def create_campaign(**options):
    return fleetsim.new_campaign(**{"sides": 2, "size": (14, 12), "players": ["human"]} | options)


def load_file(file_type, path):
    """Load the file at `path` as `file_type`, and return a value that depends on its content."""
    match file_type:
        case "fleet":
            return fleetsim.simulate(path, "wolfpack", max_ticks=300)
        case "scenario":
            return fleetsim.load_scenario(path).to_dict()
        case "map":
            return create_campaign(map=path, players=[]).config.to_dict()
        case "personality":
            return create_campaign(players=[path]).config.to_dict()
    campaign = fleetsim.new_campaign("campaign.save", sides=2, size=(14, 12), players=["human"], overwrite=True)
    orders_path = Path("campaign-hegemony.toml")
    orders_path.unlink(missing_ok=True)
    orders_path.symlink_to(path)
    return fleetsim.play_orders(campaign).summary().digest


@pytest.fixture(scope="module")
def valid_texts():
    view = create_campaign().view(0)
    force = next(iter(view.forces))
    home = next(iter(view.yards))
    return FILE_TEXTS | {"orders": FILE_TEXTS["orders"].replace("FORCE", f'"{force}"').replace("HOME", home)}


def make_key_transform(transform):
    return lambda text: re.sub(r"(?m)^\[*[a-z_]+(?=[ .\]])", lambda match: transform(match[0]), text)


def make_name_transform(transform):
    return lambda text: re.sub(r'"[a-z_]+"', lambda match: transform(match[0]), text)


def make_replacement(old, new):
    return lambda text: text.replace(old, new, 1)


SYNTAX_VARIANTS = {
    "a byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "tabs": lambda text: text.replace(" = ", "\t=\t").replace("\n", "\n\t"),
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
    "no last newline": str.rstrip,
    "capital keys": make_key_transform(str.upper),
    "capital names": make_name_transform(str.upper),
    "hyphens in keys": make_key_transform(lambda key: key.replace("_", "-")),
    "hyphens in names": make_name_transform(lambda name: name.replace("_", "-")),
    "an integer in quotes": make_replacement("= 3", '= "3"'),
    "a decimal in quotes": make_replacement("= 1.5", '= "1.5"'),
    "3.0 for a count": make_replacement("= 3", "= 3.0"),
    "one item without its list": lambda text: re.sub(r'\[("\w+")\]', r"\1", text),
}


@pytest.mark.parametrize("file_type", FILE_TEXTS)
def test_a_syntax_variant_loads_to_the_same_value(working_directory, valid_texts, file_type):
    (path := working_directory / "mes données 艦隊.toml").write_bytes(valid_texts[file_type].encode())
    expected = load_file(file_type, path)
    for variant, transform in SYNTAX_VARIANTS.items():
        path.write_bytes(transform(valid_texts[file_type]).encode())
        assert load_file(file_type, path) == expected, variant


def make_line_insertion(transform):
    return lambda text: re.sub(r"(?m)^.* = 1\.5\n", lambda match: match[0] + transform(match[0]), text)


# The message must have the file, the location and the cause.
KEY_PATTERN = r"[\w.\[\]\"/]+"
ERROR_CASES = {
    "an unknown key": (make_line_insertion(lambda line: "zebra = 1\n"), r"zebra: unknown key"),
    "an unknown first key": (lambda text: "zebra = 1\n" + text, r"zebra: unknown key"),
    "a repeated key": (make_line_insertion(str), r"line \d+: the key '\w+' is repeated"),
    "a key repeated in capitals": (make_line_insertion(str.upper), rf"{KEY_PATTERN}: repeats '\w+'"),
    "a decimal comma": (make_replacement("1.5", "1,5"), r"line \d+: write a decimal with a point"),
    "a decimal comma in quotes": (make_replacement("1.5", '"1,5"'), rf"{KEY_PATTERN}: .*no comma"),
    "curly quotes": (lambda text: re.sub(r'= "(.*)"', r"= “\1”", text), r"line \d+: use straight quotes"),
    "a key that needs quotes": (make_line_insertion(lambda line: "a < b = 1\n"), r"line \d+: put this key in quotes"),
    "a negative": (make_replacement("1.5", "-1.5"), rf"{KEY_PATTERN}: must be (at least|more than) [\d.]+, not -1.5"),
    "nan": (make_replacement("1.5", "nan"), rf"{KEY_PATTERN}: must be a finite number"),
    "inf": (make_replacement("1.5", "inf"), rf"{KEY_PATTERN}: must be a finite number"),
    "true for a number": (make_replacement("= 3", "= true"), rf"{KEY_PATTERN}: must be a number"),
    "UTF-16": (lambda text: text.encode("utf-16"), r"line 1: .*save the file as UTF-8"),
    "UTF-16 with no mark": (lambda text: re.sub(r"[^\0-~]", "", text).encode("utf-16-le"), r"line 1: .*as UTF-8"),
    "an empty file": (lambda text: "", "the file is empty"),
}


@pytest.mark.parametrize("case", ERROR_CASES)
@pytest.mark.parametrize("file_type", FILE_TEXTS)
def test_an_error_is_reported_with_its_location(working_directory, valid_texts, file_type, case):
    transform, message = ERROR_CASES[case]
    content = transform(valid_texts[file_type])
    (working_directory / "a.toml").write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(InputError, match=rf"\.toml: .*{message}"):
        load_file(file_type, "a.toml")


@pytest.mark.parametrize("file_type", FILE_TEXTS)
def test_a_directory_or_a_replay_given_as_the_file_is_reported(working_directory, recorded_battle, file_type):
    (working_directory / "subdirectory").mkdir()
    with pytest.raises(InputError, match="this is a directory"):
        load_file(file_type, "subdirectory")
    with pytest.raises(InputError, match="this is a replay"):
        load_file(file_type, recorded_battle.replay)


@pytest.mark.parametrize(("file_type", "key"), [("fleet", "squadrons"), ("scenario", "terrain"), ("map", "sides")])
def test_single_brackets_instead_of_double_are_reported(working_directory, valid_texts, file_type, key):
    (working_directory / "a.toml").write_text(valid_texts[file_type].replace(f"[[{key}]]", f"[{key}]"), "utf-8")
    with pytest.raises(InputError, match=rf"double brackets|\[\[{key}\]\]"):
        load_file(file_type, "a.toml")
