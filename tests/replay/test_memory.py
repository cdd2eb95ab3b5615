"""The memory that a replay takes to write or read is bounded by events as well as by frames."""

import tracemalloc

import pytest
from support.builders import make_skirmish_fleet

import fleetsim
from fleetsim.battle import recorder
from fleetsim.replay import reader

# Two of these fleets produce about 14,000 events a tick.
RAPID_FIRE = {
    "weapons": {"gatling": {"damage": 0.2, "range": 500, "reload": 0.01, "kind": "gun"}},
    "ships": {"gunship": {"hull": 2000, "speed": 80, "weapons": ["gatling"] * 6}},
    "squadrons": [{"ship": "gunship", "count": 200}],
}
MAX_PEAK_BYTES = 180 * 2**20  # below the resident size of a process that runs the battle without recording


def measure_peak_bytes(function, *arguments, **options):
    tracemalloc.start()
    try:
        function(*arguments, **options)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.usefixtures("recorded_battle")  # loads the engine before memory is traced
@pytest.mark.parametrize("frame_stride", [1, 100])
def test_recording_and_reading_rapid_fire_take_bounded_memory(working_directory, frame_stride):
    options = {"max_ticks": 400, "frame_stride": frame_stride, "replay": "battle.msgpack"}
    for workers in (1, 2):
        assert (
            measure_peak_bytes(fleetsim.simulate, RAPID_FIRE, RAPID_FIRE, workers=workers, **options) < MAX_PEAK_BYTES
        )
    assert measure_peak_bytes(fleetsim.verify, "battle.msgpack") < MAX_PEAK_BYTES
    assert measure_peak_bytes(fleetsim.report, "battle.msgpack") < MAX_PEAK_BYTES
    assert measure_peak_bytes(fleetsim.export, "battle.msgpack", "events.csv", events=True, follow=0) < MAX_PEAK_BYTES


@pytest.mark.parametrize("workers", [1, 2])
def test_draining_the_event_buffer_between_frames_does_not_change_the_file(
    recorded_battle, working_directory, monkeypatch, workers
):
    monkeypatch.setattr(recorder, "BUFFER_EVENT_BYTES", 1000)
    monkeypatch.setattr(recorder, "BUFFER_EVENT_BYTES_PER_SHIP", 0)
    fleetsim.simulate("longbow", "vanguard", seed=1, replay="drained.msgpack", workers=workers)
    assert (working_directory / "drained.msgpack").read_bytes() == fleetsim.open_replay(
        recorded_battle
    ).path.read_bytes()


def test_spans_cover_every_tick_and_are_bounded_by_events(recorded_battle, monkeypatch):
    monkeypatch.setattr(reader, "MAX_SPAN_EVENTS", 100)
    replay = fleetsim.open_replay(recorded_battle)
    spans = [*replay.iterate_spans(5, 700)]
    assert [tick for span in spans for tick in span] == [*range(5, 700)]
    assert all(sum(map(len, replay.events(span.start, span.stop - 1))) < 100 for span in spans)


@pytest.mark.parametrize(("ship_count", "expected_frames"), [(100, 200), (1000, 131), (10_000, 13)])
def test_the_event_limit_does_not_shorten_the_chunks_of_an_ordinary_battle(
    working_directory, ship_count, expected_frames
):
    result = fleetsim.simulate(
        make_skirmish_fleet(ship_count), make_skirmish_fleet(ship_count), max_ticks=1, replay="battle.msgpack"
    )
    assert fleetsim.open_replay(result).header.chunk_frames == expected_frames
