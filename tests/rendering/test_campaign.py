"""The campaign timeline, window and exports."""

from types import SimpleNamespace

import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.image import imread

import fleetsim
from fleetsim.rendering.campaign.controller import CampaignWindow
from fleetsim.rendering.campaign.timeline import CampaignTimeline


@pytest.fixture(scope="module")
def campaign():
    campaign = fleetsim.new_campaign(players=["human", "admiral", "colony"], size=(24, 18), seed=2)
    campaign.run(30, autopilot=True)
    return campaign


@pytest.fixture
def window(campaign, working_directory):
    yield CampaignWindow(
        campaign, CampaignTimeline(campaign, None), pyplot.figure(figsize=(12.8, 7.2), dpi=100), working_directory
    )
    pyplot.close("all")


def send_event(window, name, pixel=0j, **fields):
    event = SimpleNamespace(name=name, x=pixel.real, y=pixel.imag, button=1, inaxes=None, **fields)
    handlers = {"key": window._on_key_press, "press": window._on_button_press, "release": window._on_button_release}
    handlers[name](event)
    window.advance_frame(0)


def test_a_sides_timeline_matches_its_views():
    campaign = fleetsim.new_campaign(sides=3, size=(24, 18), seed=6)
    views = []
    for _ in range(40):
        view = campaign.view(1)
        views.append((view, {*view.terrain}))
        campaign.play()
    timeline = CampaignTimeline(campaign, 1)
    for turn, (view, explored_hexes) in enumerate(views):
        ownerships, tracks, fights, *_ = timeline.snapshots[turn]
        assert {
            position for position, first_turn in timeline.exploration_turns.items() if first_turn <= turn
        } == explored_hexes
        assert ownerships == {name: (name, world.owner, world.defence) for name, world in view.worlds.items()}
        other_paths = sorted(track.path for track in tracks if track.side != 1)
        assert other_paths == sorted((contact.at,) for contact in view.contacts)
        assert len(fights) == sum(news.startswith("Fight") for news in view.news)


def test_while_a_human_plays_an_export_defaults_to_their_fog(campaign, working_directory):
    images = [
        imread(fleetsim.export_campaign(campaign, "a.png", **options)) for options in ({}, {"fog": 0}, {"whole": True})
    ]
    assert np.array_equal(images[0], images[1])
    assert not np.array_equal(images[0], images[2])


def test_clicking_a_fight_opens_its_battle(campaign, window):
    fight = campaign.fights()[-1]
    for _ in range(fight.turn):
        send_event(window, "key", key="right")
    for name in ("press", "release"):
        send_event(window, name, window.scene.layout.to_pixel(fight.at))
    opened_fight, battle_window = window.opened_fights[0]
    assert (opened_fight.at, opened_fight.turn) == (fight.at, fight.turn)
    assert battle_window.scene.replay.result.digest == opened_fight.digest


def test_clicking_a_fight_opens_its_stored_replay_under_other_rules(working_directory, monkeypatch):
    campaign = fleetsim.new_campaign("campaign.save", sides=2, size=(16, 12))
    campaign.run(6)
    monkeypatch.setattr("fleetsim.campaign.resolvers.MAX_FIGHT_TICKS", 3)
    window = CampaignWindow(
        campaign, CampaignTimeline(campaign, None), pyplot.figure(figsize=(12.8, 7.2), dpi=100), working_directory
    )
    fight = campaign.get_fight(1)
    for _ in range(fight.turn):
        send_event(window, "key", key="right")
    for name in ("press", "release"):
        send_event(window, name, window.scene.layout.to_pixel(fight.at))
    pyplot.close("all")
    assert window.opened_fights[0][1].scene.replay.result.digest == fight.digest


def test_space_pauses_at_the_end_of_a_turn_and_a_chart_click_seeks(window):
    window.advance_frame(0.5)
    send_event(window, "key", key=" ")
    assert (window.time, window.is_paused) == (2, True)
    corner, size = window.scene.hud.worlds_chart
    send_event(window, "press", corner + size / 2)
    assert window.time == 15


def test_with_no_display_watch_campaign_writes_a_video_beside_the_save(working_directory):
    fleetsim.new_campaign("campaign.save", map="straits").run(3)
    video = fleetsim.watch_campaign("campaign.save")
    assert (video.name, video.read_bytes()[4:8]) == ("campaign.watch.mp4", b"ftyp")
