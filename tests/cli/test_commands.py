import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import fleetsim


def test_simulate_prints_the_outcome_and_records_to_the_replays_directory(run_cli):
    exit_code, stdout, _ = run_cli("simulate", "wolfpack", "bulwark", "--seed", 7)
    [replay] = Path("replays").iterdir()
    assert exit_code == 0
    assert stdout.startswith(fleetsim.open_replay(replay).result.headline)
    assert f"fleetsim watch {replay}" in stdout
    assert run_cli("verify", replay)[0] == 0


def test_simulate_json_is_the_librarys_result_and_nothing_else(run_cli, working_directory):
    _, stdout, _ = run_cli("simulate", "wolfpack", "bulwark@threat", "--max-ticks", 300, "--no-replay", "--json")
    expected = fleetsim.simulate("wolfpack", "bulwark@threat", max_ticks=300).to_dict()
    assert json.loads(stdout) | {"wall_seconds": 0} == expected | {"wall_seconds": 0}
    assert not list(working_directory.iterdir())


def test_odds_prints_its_interval(run_cli):
    odds = fleetsim.odds("wolfpack", "hammer", battles=20)
    assert (
        f"{odds.interval[0]:.1%} to {odds.interval[1]:.1%}" in run_cli("odds", "wolfpack", "hammer", "--battles", 20)[1]
    )
    document = json.loads(run_cli("odds", "wolfpack", "hammer", "--battles", 20, "--json", "--csv", "a.csv")[1])
    assert document | {"wall_seconds": 0} == odds.to_dict() | {"wall_seconds": 0}
    assert len(Path("a.csv").read_text().splitlines()) == 21


def test_the_battles_that_odds_names_can_be_pasted_as_commands(run_cli):
    Path("my game.toml").write_text("[ships.skiff]\nbase = 'corvette'")
    Path("a b.toml").write_text("[[squadrons]]\nship = 'skiff'\ncount = 3")
    stdout = run_cli("odds", "a b.toml", "a b.toml", "--catalog", "my game.toml", "--max-ticks", 5000, "--battles", 50)[
        1
    ]
    notable_battles = re.findall(r"\((.+ wins|a draw).*\n  fleetsim (.*) --watch", stdout)
    assert len(notable_battles) == 3
    for outcome, command in notable_battles:
        assert run_cli(*shlex.split(command))[1].startswith(outcome.replace("a draw", "Draw"))


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("tournament hammer hornets vanguard --battles 80", "Hammer beats Hornets beats Vanguard beats Hammer"),
        ("sweep hammer --vary squadrons.head.count=10:14:3 --battles 2", "← current"),
        ("sweep hammer --vary profiles.charge.weights.distance<=300=0,1 --battles 2", "weights.distance<=300"),
        ("balance picket cruiser --battles 5", "break-even cost"),
        ("tune hammer@nearest --against bulwark --battles 100 --max-ticks 50", "Wrote hammer-nearest-tuned.toml"),
    ],
)
def test_an_experiment_gives_a_table_json_and_a_chart(run_cli, command, expected):
    assert expected in run_cli(*command.split())[1]
    exit_code, stdout, _ = run_cli(*command.split(), "--json", "--plot", "a.png")
    assert (exit_code, json.loads(stdout)["rules"], Path("a.png").read_bytes()[1:4]) == (0, fleetsim.RULES, b"PNG")


def test_explain_and_report_give_tables_and_json(run_cli, recorded_battle):
    shutil.copy(recorded_battle.replay, "a.msgpack")
    explanation = json.loads(run_cli("explain", "a.msgpack", "--ship", 2, "--tick", 100, "--json")[1])
    assert explanation == fleetsim.explain("a.msgpack", 2, tick=100).to_dict()
    assert (
        f"selected {explanation['candidates'][0]['name']}."
        in run_cli("explain", "a.msgpack", "--ship", "bows/3", "--time", 5)[1]
    )
    assert json.loads(run_cli("report", "a.msgpack", "--json")[1]) == fleetsim.report("a.msgpack").to_dict()
    assert not Path("a.report.png").exists()
    assert "killed by" in run_cli("report", "a.msgpack")[1]
    assert Path("a.report.png").exists()


def test_tuning_again_keeps_the_earlier_result(run_cli):
    for _ in range(2):
        run_cli("tune", "hammer", "--battles", 100, "--max-ticks", 5, "--freeze", "new,flight")
    assert {path.name for path in Path().iterdir()} == {"hammer-tuned.toml", "hammer-tuned-2.toml"}
    assert "Hammer-2 is hammer-tuned.toml" in run_cli("odds", "hammer", "hammer-tuned.toml", "--battles", 1)[2]


def test_a_fleets_warnings_are_printed_before_its_battle(run_cli):
    Path("a.toml").write_text("[profiles.mine.weights]\nnear = 1\n[[squadrons]]\nship = 'fighter'")
    assert run_cli("simulate", "a.toml", "a.toml", "--json")[2].count("no squadron uses it") == 1


def test_demo_simulates_and_with_no_display_prints_its_video_path(run_cli, monkeypatch):
    export = fleetsim.export
    monkeypatch.setattr("fleetsim.viewer.export", lambda *paths, **_: export(*paths, end=1))
    exit_code, stdout, stderr = run_cli("demo")
    [video_path] = Path("replays").glob("*.mp4")
    assert (exit_code, " wins by " in stdout, str(video_path) in stderr) == (0, True, True)


def test_new_writes_a_fleet_that_checks_and_never_overwrites_it(run_cli):
    assert run_cli("new", "mine")[0] == run_cli("new", "pack.toml", "--like", "wolfpack")[0] == 0
    exit_code, stdout, _ = run_cli("check", "mine.toml", "pack.toml")
    assert (exit_code, stdout.splitlines()[1]) == (0, "pack.toml: ok (pack, 54 ships, cost 3,000)")
    assert run_cli("new", "mine.toml")[0] == 2


def test_check_reports_every_file_and_fails_if_any_does(run_cli):
    Path("bad.toml").write_text('[[squadrons]]\nship = "corvete"')
    exit_code, stdout, stderr = run_cli("check", "bad.toml", "hammer", "--json")
    assert (exit_code, [file["ok"] for file in json.loads(stdout)["files"]]) == (2, [False, True])
    assert stderr == "error: bad.toml: squadrons[1].ship: there is no ship class 'corvete'; did you mean 'corvette'?\n"


def test_a_catalog_reaches_every_command_that_loads_fleets(run_cli):
    Path("game.toml").write_text("[ships.skiff]\nhull = 5\nspeed = 9")
    Path("a.json").write_text('{"squadrons": [{"ship": "skiff"}]}')
    for arguments in (["check", "a.json"], ["simulate", "a.json", "a.json"], ["odds", "a.json", "a.json"]):
        assert (run_cli(*arguments)[0], run_cli(*arguments, "--catalog", "game.toml")[0]) == (2, 0)
    assert "skiff" in run_cli("list", "ships", "--catalog", "game.toml")[1]
    assert run_cli("verify", *Path("replays").iterdir())[0] == 0


def test_list_and_schema_print_the_builtin_definitions(run_cli):
    assert all(
        name in run_cli("list")[1] for name in ("wolfpack", "battleship", "railgun", "no_overkill", "outmatched")
    )
    assert json.loads(run_cli("list", "--json")[1])["fleets"]["hammer"]["cost"] == 3000
    assert json.loads(run_cli("schema")[1]) == fleetsim.schema()


def test_names_stay_plain_text_on_a_terminal(run_cli):
    Path("a.json").write_text(json.dumps({"name": "[red]\x1b[2J:smile:", "squadrons": [{"ship": "fighter"}]}))
    _, stdout, _ = run_cli("simulate", "a.json", "a.json", "--no-replay")
    assert "\x1b" not in stdout
    assert "\n[red]\\x1b[2J:smile: " in stdout


def test_a_truncated_replay_prints_a_warning(run_cli, recorded_battle):
    Path("a.partial").write_bytes(Path(recorded_battle.replay).read_bytes()[:60_000])
    assert run_cli("export", "a.partial", "a.png")[0::2] == (
        0,
        f"a.partial is truncated, so only its first {fleetsim.open_replay('a.partial').duration:g} s can be read.\n",
    )
    assert run_cli("verify", "a.partial")[0] == 1


@pytest.mark.parametrize(
    "command",
    [
        "simulate wolfpack",
        "simulate wolfpack nobody",
        "simulate wolfpack hammer --no-replay --watch",
        "simulate wolfpack hammer --seed x",
        "odds wolfpack hammer --battles 0",
        "odds wolfpack hammer --precision 2",
        "odds wolfpack hammer --cluster locl",
        "odds wolfpack hammer --plot a.jpg",
        "sweep wolfpack --vary ships.raider.speed=fast",
        "tournament wolfpack --profile nearest",
        "watch nothing.msgpack",
        "export nothing.msgpack a.png --size big",
        "list things",
    ],
)
def test_bad_input_exits_2_with_a_message_and_no_output(run_cli, command):
    exit_code, stdout, stderr = run_cli(*command.split())
    assert (exit_code, stdout) == (2, "")
    assert "error" in stderr.lower()


@pytest.mark.parametrize(
    ("arguments", "unexpected_modules"),
    [
        (["--help"], {"numba", "matplotlib", "numpy"}),
        (["check", "wolfpack"], {"numba", "matplotlib", "numpy"}),
        (["list"], {"numba", "matplotlib", "numpy"}),
        (["watch", "a.msgpack"], {"numba"}),
        (["simulate", "hammer", "hammer"], {"matplotlib"}),
    ],
)
def test_a_command_loads_only_what_it_needs(working_directory, monkeypatch, arguments, unexpected_modules):
    monkeypatch.setenv("MPLBACKEND", "Agg")
    fleetsim.simulate("hammer", "hammer", max_ticks=1, replay="a.msgpack")
    program = "import atexit, sys, fleetsim.cli.app as cli; atexit.register(lambda: print(*sys.modules)); cli.main()"
    process = subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, text=True, check=True)
    loaded_modules = set(process.stdout.splitlines()[-1].split())
    assert "fleetsim.cli.app" in loaded_modules
    assert not loaded_modules & unexpected_modules


@pytest.mark.parametrize(
    ("command", "text", "message"),
    [
        ("check a.toml", "classes = { bomber = 0, frigate = 4 }", "a.toml: ok"),
        ("check a.toml", "turn = 3\n[forces]", "these are orders"),
        ("simulate a.toml hammer", 'turn_limit = 9\n[[sides]]\nname = "A"', "not a fleet"),
        ("check a.toml", "profiles.a = { weights = { distance = -0,01 } }", "line 1: write a decimal with a point"),
        ("check a.toml", "profiles.a = { nudge = 1, nudge = 2 }", "line 1: the key 'nudge' is repeated"),
        ("check a.toml", 'a = 1\n"b < 1" = 1\n"b < 1" = [\n1,\n]\nc = 1', "line 3: the key 'b < 1' is repeated"),
        ("check a.toml", f"a = {'9' * 5000}", "thousands of digits"),
        (
            "check a.toml",
            f'ships.a = {{ base = "fighter", weapons = {["laser"] * 64} }}\n[[squadrons]]\nship = "a"\ncount = 99999',
            "weapons, over the limit",
        ),
        ("sweep hammer --vary profiles.balanced.nudge=0:1:10000", "", "2,500"),
    ],
    ids=lambda value: value[:24],
)
def test_a_message_names_the_real_cause(run_cli, command, text, message):
    Path("a.toml").write_text(text)
    assert message in "".join(run_cli(*command.split())[1:])
