from itertools import islice, pairwise
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import motorlearn as ml
from motorlearn.bomi.game.frame import _lettering
from motorlearn.bomi.game.hold import Hold
from motorlearn.bomi.game.rules import Game
from motorlearn.bomi.interface import Interface
from motorlearn.bomi.protocol import GameProtocol
from motorlearn.bomi.reading.played import Outcome, read_settings
from tests.game.player import script, stepped_glove

RATES = [20, 60, 100, 1000]


def first_capture(times, cursor, target=(0, 0), **settings):
    hold = Hold(target, GameProtocol(**settings))
    for time, position in zip(times, cursor, strict=True):
        hold.follow(time, *position)
        if hold.is_complete:
            return time
    return None


def capture_time(path, rate, seconds=2, **settings):
    times = np.arange(seconds * rate) / rate
    return first_capture(times, map(path, times), **settings)


@pytest.mark.parametrize("hold_speed", [None, 0.15])
@pytest.mark.parametrize("rate", RATES)
def test_capture_is_the_same_at_any_sample_rate(rate, hold_speed):
    def captured(path):
        return capture_time(path, rate, hold_speed=hold_speed)

    random = np.random.default_rng(0)
    assert captured(lambda t: (0.2, 0.1)) == pytest.approx(0.25)
    assert captured(lambda t: (0.2, 0.16)) is None
    assert captured(lambda t: random.normal(0, 0.001, 2)) == pytest.approx(0.25)
    assert captured(lambda t: (0.14 * t - 0.2, 0)) == pytest.approx(0.25)
    assert captured(lambda t: (0.11 * t - 0.1, 0.11 * t - 0.1)) is None
    # It enters at 0.475 s and stops at 0.5 s. By default, the hold may begin in between.
    earliest = 0.74 if hold_speed else 0.725
    assert earliest <= captured(lambda t: (max(5 - 10 * t, 0), 0)) <= 0.76
    assert captured(lambda t: (0.3 * (0.14 < t < 0.21), 0)) == pytest.approx(
        0.21 + 0.25, abs=1 / rate + 1e-9
    )


@pytest.mark.parametrize("rate", RATES)
@pytest.mark.parametrize("jitter", [0.003, 0.01, 0.05])
def test_a_jittering_cursor_is_captured_where_it_rests_inside_the_target(rate, jitter):
    random = np.random.default_rng(0)
    assert capture_time(lambda t: random.normal(0, jitter, 2), rate) < 0.4
    assert capture_time(lambda t: random.normal((0.3, 0), jitter), rate) is None
    assert capture_time(lambda t: random.normal(0, jitter, 2), rate, 5, hold_time=1) >= 1


@given(st.floats(0.16, 20), st.floats(0, 7), st.floats(0, 0.3), st.sampled_from([10, 60, 250]))
def test_a_steady_sweep_is_never_captured(speed, angle, miss, rate):
    along, across = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    path = lambda t: (speed * t - 0.4) * along + miss * across  # noqa: E731
    assert capture_time(path, rate, seconds=0.8 / speed) is None


@pytest.mark.parametrize("rate", RATES)
def test_a_cursor_that_turns_back_or_circles_is_not_captured(rate):
    assert capture_time(lambda t: (8 * (t - 1) ** 2, 0), rate) is None
    assert capture_time(lambda t: (0.1 * np.cos(9 * t), 0.1 * np.sin(9 * t)), rate) is None


def test_neither_a_brief_hold_nor_a_shaking_hand_makes_movement_pass_for_jitter():
    random = np.random.default_rng(0)

    def captured(speed):
        path = lambda t: random.normal((speed * (t - 0.5), 0), 0.02)  # noqa: E731
        return [capture_time(path, 60, 1, hold_time=0.1) is not None for _ in range(30)]

    assert np.mean(captured(1)) < 0.2
    assert np.mean(captured(0)) > 0.9
    assert capture_time(lambda t: (0.2 * np.cos(31 * t), 0.2 * np.sin(31 * t)), 60) is None


def test_the_target_fills_while_it_is_held_but_not_while_it_is_crossed():
    held, crossed = Hold((0, 0), GameProtocol()), Hold((0, 0), GameProtocol())
    for time in np.arange(16) / 100:
        held.follow(time, 0, 0)
        crossed.follow(time, time, 0)
    assert 0.4 < held.progress <= 0.6
    assert crossed.progress == 0


@pytest.fixture(scope="module")
def person(shared):
    return ml.read(shared / "data" / "hml-subject-1" / "data_save_01_syn.mat").people[0]


def captured_trials(person, **settings):
    trials = zip(pairwise(person.edges), person.target.tolist(), strict=True)
    return [
        first_capture(person.time[a:b].tolist(), person.cursor[a:b].tolist(), target, **settings)
        is not None
        for (a, b), target in trials
    ]


def test_a_real_persons_trials_are_captured_and_a_set_hold_speed_keeps_its_meaning(person):
    assert np.mean(captured_trials(person)) >= 0.97
    assert sum(captured_trials(person, hold_speed=0.15)) == 358


def test_a_game_from_the_first_release_keeps_its_rule():
    folder = Path(__file__).parents[1] / "stored" / "version-1" / "played"
    assert read_settings(folder)[0].hold_speed == 0.15


def in_degrees(person, seed=0):
    """The person's interface, for a glove that reports degrees."""
    cursor_map = person.interface.cursor_map
    mean = np.random.default_rng(seed).uniform(20, 70, cursor_map.shape[1])
    return Interface(cursor_map, cursor_map, mean_posture=mean, joint_unit=np.degrees(1))


@pytest.mark.parametrize("rate", [60, 250])
def test_a_stepped_glove_plays_to_the_end(person, rate):
    def outcomes(**settings):
        protocol = GameProtocol(sessions=2, trials=3, familiarisation_time=0, rest_time=0)
        protocol = protocol.replace(time_limit=3, **settings)
        game = Game(protocol, in_degrees(person), 0)
        samples = script(protocol, interface=game.interface, rate=rate, glove=stepped_glove())
        ended = [game.advance(*sample) for _, *sample in islice(samples, 16 * rate)]
        return [segment.outcome for segment in ended if segment]

    assert outcomes() == [Outcome.CAPTURED] * 8
    if rate == 60:
        assert set(outcomes(hold_speed=0.15)) == {Outcome.TIME_UP}


@pytest.mark.parametrize(
    ("centre", "hold_speed", "advice"), [(2.5, 0.15, True), (2.5, None, False), (1, 0.15, False)]
)
def test_the_window_names_hold_speed_when_holds_keep_failing(
    tmp_path, monkeypatch, centre, hold_speed, advice
):
    written = []
    lettering = lambda text, size: written.append(text) or _lettering(text, size)  # noqa: E731
    lettering.cache_clear = _lettering.cache_clear
    monkeypatch.setattr("motorlearn.bomi.game.frame._lettering", lettering)
    postures = np.random.default_rng(0).normal(centre, 0.02, (250, 2))
    protocol = {"familiarisation_time": 0, "hold_speed": hold_speed}
    interface = Interface(np.eye(2), np.eye(2), mean_posture=np.full(2, 2.5))
    ml.play(
        tmp_path, zip(np.arange(250) / 60, postures, strict=True), protocol, interface=interface
    )
    assert any("hold_speed" in text for text in written) == advice
