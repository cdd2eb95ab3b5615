"""Fuzzes the weight parser or the replay reader. Any exception but `InputError` is a failure, and so is a slow case.

python tests/soak/fuzz.py weights|replays SECONDS [SEED]
"""

import io
import re
import sys
import tempfile
import traceback
import warnings
from collections import Counter
from contextlib import chdir, suppress
from copy import deepcopy
from functools import partial
from pathlib import Path
from random import Random
from time import monotonic

import fleetsim
from fleetsim.config.terms import CONDITIONS, TERM_NAMES
from fleetsim.replay.layout import REPLAY_CONTAINER, RecordKind
from fleetsim.storage.container import write_trailer

MAX_CASE_SECONDS = 5
MAX_REPORTS_PER_FAILURE = 2
SYNTAX_TOKENS = """
    + - * / < <= == != > ( ) ( ) , . : ; [ ] { } @ % ~ ' " ''' and or not in is if else for lambda await yield
    min( max( abs( enemy.tags self. 'big' f'{ t'{ b'x' 0 1 45 .5 1e15 1e999 1e-320 0x1f 1_0 1j 00 ... None
"""
TOKENS = [*TERM_NAMES, *SYNTAX_TOKENS.split(), *"\0\n\\\xe9\uff44\U0001d41d\u0663\xb2\ud800\u202e\u0130\xdf"]
REPLACEMENT_VALUES = [
    *(None, True, -1, 0, 1, 2, 7, 255, 10**6, 2**31, 2**63, -(2**63)),
    *(0.5, 1e300, float("nan"), "", "$x^$", b"", [], {}),
]
REPLAY_OPERATIONS = [
    lambda replay: [*replay.frames()],
    lambda replay: replay.pick(3, replay.last_tick),
    fleetsim.verify,
    fleetsim.report,
    lambda replay: fleetsim.explain(replay, 3, tick=300),
    lambda replay: fleetsim.export(replay, "a.csv", events=True, overwrite=True),
    lambda replay: fleetsim.export(replay, "a.msgpack", redact=True, overwrite=True),
    lambda replay: fleetsim.export(replay, "a.png", tick=400, size=(320, 240), follow=3, overwrite=True),
]


def generate_weight_cases(rng):
    """Yield (description, function) cases that each load a mutated expression. Valid ones join the corpus."""
    corpus = [condition.expression for condition in CONDITIONS.values()]

    def run_expression(text):
        profile = {"weights": {text: rng.choice([-1, 1e6])}}
        fleet = {"profiles": {"a": profile}, "squadrons": [{"ship": "fighter", "count": 12, "profile": "a"}]}
        if fleetsim.check(fleet).ok:
            fleetsim.simulate(fleet, fleet, max_ticks=1)
            corpus.append(text)

    while True:
        text = _mutate_expression(rng, corpus)
        yield ascii(text), partial(run_expression, text)


def _mutate_expression(rng, corpus):
    tokens = re.findall(r"[\w.]+|\S", rng.choice(corpus))
    for _ in range(rng.randint(1, 4)):
        index = rng.randint(0, len(tokens))
        inserted = rng.choice([[], [rng.choice(TOKENS)], [rng.choice("+-*/<"), f"({rng.choice(corpus)})"]])
        tokens[index : index + rng.randint(0, 1)] = inserted * rng.choice([1, 1, 1, 1, 50])
    return rng.choice([" ", " ", ""]).join(tokens)


def generate_replay_cases(rng):
    """Yield (description, function) cases that each read a mutated replay.

    Its checksums are valid, so that the mutation reaches the code that runs after they are checked.
    """
    fleetsim.simulate(
        "drills/escort", "longbow", scenario="convoy_raid", max_ticks=420, replay="original", frame_stride=2
    )
    original_records = _read_records(Path("original"))
    while True:
        records = deepcopy(original_records)
        mutations = [_mutate_value(rng, rng.choice(records), 1) for _ in range(rng.randint(1, 2))]
        content = _encode_records(records)
        if rng.random() < 0.2:
            content = content[: rng.randrange(len(content))]
        Path("mutated").write_bytes(content)
        for operation in rng.sample(REPLAY_OPERATIONS, 3):
            yield mutations, lambda operation=operation: operation(fleetsim.open_replay("mutated"))


def _read_records(path):
    """Return a replay's records as [kind, content] lists."""
    with path.open("rb") as file:
        locations = [(offset, RecordKind(kind)) for offset, kind in REPLAY_CONTAINER.scan_records(file)]
        return [[kind, REPLAY_CONTAINER.read_record(file, offset, kind)] for offset, kind in locations]


def _mutate_value(rng, parent, key):
    """Change a value at or under `parent[key]`, and return a description of the change."""
    value = parent[key]
    if isinstance(value, dict | list) and value and rng.random() < 0.93:
        child_key = rng.choice([*value] if isinstance(value, dict) else range(len(value)))
        if rng.random() < 0.05:
            del value[child_key]
            return f"{key}.{child_key} is deleted"
        return f"{key}.{_mutate_value(rng, value, child_key)}"
    if isinstance(value, bytes) and value and rng.random() < 0.8:
        index = rng.randrange(len(value))
        parent[key] = rng.choice(
            [value[:index] + rng.randbytes(1) + value[index + 1 :], value * 2, b"\xff" * len(value)]
        )
    else:
        parent[key] = deepcopy(rng.choice(REPLACEMENT_VALUES))
    return f"{key} = {parent[key]!r:.30}"


def _encode_records(records):
    """Return the bytes of a replay file, with an index and a trailer that have the records' new offsets."""
    file = io.BytesIO()
    chunk_offsets = []
    index_offset = 0
    REPLAY_CONTAINER.write_signature(file)
    for kind, content in records:
        if kind == RecordKind.INDEX and isinstance(content, dict):
            content["chunks"] = chunk_offsets
        offset = REPLAY_CONTAINER.write_record(file, kind, content)
        if kind == RecordKind.CHUNK:
            chunk_offsets.append(offset)
        elif kind == RecordKind.INDEX:
            index_offset = offset
    write_trailer(file, index_offset)
    return file.getvalue()


def run_case(function):
    """Call `function`, and return a description of its failure, or `None`."""
    start_time = monotonic()
    try:
        with suppress(fleetsim.InputError):
            function()
    except Exception as error:
        frame = [frame for frame in traceback.extract_tb(error.__traceback__) if "fleetsim" in frame.filename][-1]
        return f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}"
    return "slow" if monotonic() - start_time > MAX_CASE_SECONDS else None


def run_fuzzer(cases, seconds):
    """Run `cases` for `seconds`, and return the number that failed."""
    failure_counts = Counter()
    case_count = 0
    deadline = monotonic() + seconds
    while monotonic() < deadline:
        description, function = next(cases)
        case_count += 1
        if failure := run_case(function):
            failure_counts[failure] += 1
            if failure_counts[failure] <= MAX_REPORTS_PER_FAILURE:
                print(failure, description, flush=True)
    print(f"{case_count:,} cases, {failure_counts.total()} failures")
    return failure_counts.total()


if __name__ == "__main__":
    warnings.simplefilter("error")
    fleetsim.simulate("hammer", "hammer", max_ticks=1)  # loads the engine, so that the first case is not slow
    generate_cases = {"weights": generate_weight_cases, "replays": generate_replay_cases}[sys.argv[1]]
    with tempfile.TemporaryDirectory() as directory, chdir(directory):
        failure_count = run_fuzzer(generate_cases(Random(sys.argv[3] if sys.argv[3:] else 0)), float(sys.argv[2]))
    sys.exit(failure_count > 0)
