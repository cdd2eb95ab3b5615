"""Format 1 of the checkpoint, which every later release must read, and resume from if its rules are the same."""

import json
import zlib
from pathlib import Path

import pytest
from support.builders import make_skirmish_fleet

import fleetsim
from fleetsim import InputError
from fleetsim.experiments.tuning.checkpoint import open_checkpoint
from fleetsim.experiments.tuning.evaluator import CandidateEvaluator

FLEET = fleetsim.load_fleet(make_skirmish_fleet(6), profile="random")
OPPONENT = fleetsim.load_fleet(make_skirmish_fleet(6), profile="nearest")
VERSION_1_PATH = Path(__file__).with_name("version_1.checkpoint")  # four rounds of `run_tuning`, under rules 1
RULES_1_PATH = Path("a.3b6b2ea6d66f.checkpoint")  # the name that release 0.1.0 gave it
HEADER = VERSION_1_PATH.read_bytes().splitlines(keepends=True)[0]


def parse_rounds(content):
    return [json.loads(line.partition(b" ")[2]) for line in content.splitlines()[1:]]


def format_checkpoint(rounds):
    payloads = [json.dumps(stored_round, separators=(",", ":")).encode() for stored_round in rounds]
    return HEADER + b"".join(b"%08x %s\n" % (zlib.crc32(payload), payload) for payload in payloads)


ROUNDS = parse_rounds(VERSION_1_PATH.read_bytes())


def run_tuning(**options):
    return fleetsim.tune(FLEET, [OPPONENT], battles=3000, out="a.toml", **options)


def raise_interrupt(*_):
    raise KeyboardInterrupt


@pytest.fixture
def checkpoint_path(working_directory):
    """The checkpoint of `run_tuning` under the current rules, after four rounds."""
    with pytest.raises(KeyboardInterrupt):
        run_tuning(on_generation=lambda generation: generation.battles == 380 and raise_interrupt())
    [path] = Path().glob("*.checkpoint")
    return path


def test_a_version_1_checkpoint_has_all_its_rounds(working_directory):
    with open_checkpoint(VERSION_1_PATH.copy(RULES_1_PATH)) as checkpoint:
        assert [[key, checkpoint.pop_round(key)] for key, _ in ROUNDS] == ROUNDS != []


def test_a_checkpoint_of_earlier_rules_is_reported_and_preserved_but_not_used(working_directory, caplog):
    VERSION_1_PATH.copy(RULES_1_PATH)
    tuning = run_tuning()
    [message] = caplog.messages
    assert message.startswith(
        f"Cannot resume from {RULES_1_PATH}: its battles ran under rules 1, "
        f"and this fleetsim has rules {fleetsim.RULES}. The file is kept."
    )
    assert RULES_1_PATH.read_bytes() == VERSION_1_PATH.read_bytes()
    RULES_1_PATH.unlink()
    caplog.clear()
    assert (run_tuning(), caplog.messages) == (tuning, [])


def test_a_checkpoint_resumes_after_its_rounds(checkpoint_path, monkeypatch):
    stored_rounds = parse_rounds(checkpoint_path.read_bytes())
    rounds = []
    run_round = CandidateEvaluator.run_round

    def record_round(evaluator, evaluations):
        rounds.append(run_round(evaluator, evaluations))
        return rounds[-1]

    monkeypatch.setattr(CandidateEvaluator, "run_round", record_round)
    with pytest.raises(KeyboardInterrupt):
        run_tuning(progress=raise_interrupt)  # at the first new battle
    assert [
        [[stats.battles, stats.wins, stats.losses, stats.margin, stats.ship_ticks] for stats in round_stats]
        for round_stats in rounds
    ] == [rows for _, rows in stored_rounds]


def test_resuming_equals_an_uninterrupted_tuning(checkpoint_path):
    resumed = run_tuning()
    assert not checkpoint_path.exists()
    assert resumed == run_tuning()


def test_changed_win_counts_of_a_stored_round_reach_the_result(checkpoint_path):
    key, rows = parse_rounds(checkpoint_path.read_bytes())[0]
    winning_rows = [[battles, battles, 0, *others] for battles, _wins, _losses, *others in rows]
    assert winning_rows != rows
    checkpoint_path.write_bytes(format_checkpoint([[key, winning_rows]]))
    generation = run_tuning().generations[0]
    assert (generation.battles, generation.win_rate) == (sum(row[0] for row in rows), 1.0)


def test_a_new_checkpoint_has_the_layout_of_version_1(checkpoint_path):
    assert format_checkpoint(ROUNDS) == VERSION_1_PATH.read_bytes()
    rounds = parse_rounds(checkpoint_path.read_bytes())
    assert format_checkpoint(rounds) == checkpoint_path.read_bytes()

    def describe_rounds(stored_rounds):
        return [(len(key), [(row[0], len(row)) for row in rows]) for key, rows in stored_rounds]

    assert describe_rounds(rounds) == describe_rounds(ROUNDS)


ROUND_EDITS = {
    "missing value": lambda key, rows: [key, [row[:-1] for row in rows]],
    "extra value": lambda key, rows: [key, [[*row, 0] for row in rows]],
    "null value": lambda key, rows: [key, [[*row[:-1], None] for row in rows]],
    "missing row": lambda key, rows: [key, rows[:-1]],
    "no battles": lambda key, rows: [key, [[0, *row[1:]] for row in rows]],
    "missing rows": lambda key, _: [key],
}


@pytest.mark.parametrize("edit_round", ROUND_EDITS.values(), ids=ROUND_EDITS)
def test_a_malformed_round_with_a_valid_checksum_is_an_error_and_is_preserved(checkpoint_path, edit_round):
    content = format_checkpoint([edit_round(*parse_rounds(checkpoint_path.read_bytes())[0])])
    checkpoint_path.write_bytes(content)
    with pytest.raises(InputError, match=rf"{checkpoint_path}: .* of this checkpoint .* delete the file"):
        run_tuning()
    assert checkpoint_path.read_bytes() == content
