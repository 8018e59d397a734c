import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from motorlearn.bomi.game.rules import Game
from motorlearn.bomi.interface import Interface
from motorlearn.bomi.protocol import GameProtocol
from motorlearn.bomi.reading.played import Outcome, Phase
from tests.bomi.reference import worst_first
from tests.game.player import script

DIRECT = Interface(np.eye(2), np.eye(2), mean_posture=np.zeros(2), centre=(0, 0))
SHORT = GameProtocol(sessions=2, trials=2, familiarisation_time=1, rest_time=1, time_limit=5)


def played(game, samples):
    return [segment for _, *sample in samples if (segment := game.advance(*sample))]


def test_the_phases_come_in_order_with_the_protocols_targets_and_every_sample():
    samples, game = list(script(SHORT, interface=DIRECT, seed=3)), Game(SHORT, DIRECT, 3)
    segments = played(game, samples)
    assert " ".join(segment.stage.phase for segment in segments) == (
        "familiarisation homing trial trial rest homing trial trial"
    )
    trials = [segment for segment in segments if segment.stage.phase == Phase.TRIAL]
    assert [trial.stage.target for trial in trials] == SHORT.schedule(3).target.tolist()
    assert all(trial.outcome == Outcome.CAPTURED and 50 < trial.score <= 100 for trial in trials)
    assert game.score == sum(trial.score for trial in trials)
    assert np.concatenate([s.time for s in segments]).tolist() == [time for _, time, _ in samples]


@pytest.mark.parametrize("resumed_after", [0, 5, 6])
def test_the_worst_target_comes_next_also_in_a_resumed_game(resumed_after):
    protocol = SHORT.replace(order="worst", trials=6, error_time=0.5)
    samples = script(protocol, interface=DIRECT)
    trials = [s for s in played(Game(protocol, DIRECT, 0), samples) if s.completes(Phase.TRIAL)]
    earlier = trials[:resumed_after]
    samples = script(protocol, interface=DIRECT, earlier=earlier)
    later = played(Game(protocol, DIRECT, 0, earlier), samples)
    trials = earlier + [segment for segment in later if segment.completes(Phase.TRIAL)]

    errors = [math.dist(trial.cursor[25], trial.stage.target) for trial in trials]
    targets = [protocol.targets.index(tuple(trial.stage.target)) for trial in trials]
    assert targets == worst_first(errors, session_trials=6)
    starts = protocol.schedule_of(np.array(targets)).start.tolist()
    assert [trial.stage.start for trial in trials] == starts


def stay(game, where):
    time = 0.0
    while not (segment := game.advance(time, np.array(where, dtype=float))):
        time += 0.05
    return segment


def in_first_trial(**settings):
    game = Game(SHORT.replace(familiarisation_time=0, **settings), DIRECT, 0)
    stay(game, (2.5, 2.5))
    return game


def test_a_session_waits_for_its_start_but_a_trial_runs_out():
    game = Game(SHORT.replace(familiarisation_time=0), DIRECT, 0)
    assert stay(game, (0, 0)).outcome == Outcome.TIME_UP
    assert game.stage.phase == Phase.HOMING
    game = in_first_trial()
    missed = stay(game, (0, 0))
    assert (missed.outcome, missed.score, game.stage.trial) == (Outcome.TIME_UP, 0, 2)
    assert missed.time[-1] == pytest.approx(5)


def test_a_fixed_duration_outlasts_the_capture():
    game = in_first_trial(trial_duration=3)
    trial = stay(game, game.stage.target)
    assert (trial.time[-1], trial.score) == (pytest.approx(3), 75)


def test_closer_scores_higher():
    games = [in_first_trial(), in_first_trial()]
    near, far = (
        stay(g, np.add(g.stage.target, (d, 0))) for g, d in zip(games, (0, 0.2), strict=True)
    )
    assert near.score - far.score == 40


def test_a_break_stops_the_clock_of_free_movement():
    game = Game(SHORT, DIRECT, 0)
    for time in (0, 0.4):
        game.advance(time, np.zeros(2))
    assert game.pause() is None
    assert game.advance(60, np.zeros(2)) is None
    assert game.elapsed == 0.4


def test_a_broken_trial_is_played_again_from_its_start():
    game = in_first_trial()
    trial = game.stage
    game.advance(0, np.zeros(2))
    assert game.pause().outcome == Outcome.INTERRUPTED
    assert (game.stage.phase, game.stage.target, game.trials_done) == (Phase.HOMING, trial.start, 0)
    stay(game, trial.start)
    assert game.stage == trial


@given(st.lists(st.tuples(st.floats(0, 1), st.booleans(), st.booleans()), max_size=150))
def test_whatever_happens_no_sample_is_lost_and_no_trial_skipped(events):
    game, segments, times = Game(SHORT.replace(time_limit=2), DIRECT, 0), [], [0.0]
    for step, on_target, broken in events:
        if game.is_over:
            break
        segments.append(game.pause() if broken and step < 0.2 else None)
        times.append(times[-1] + step)
        where = game.stage.target if on_target and game.stage.target else (9, 9)
        segments.append(game.advance(times[-1], np.array(where)))
    segments = list(filter(None, [*segments, game.interrupt()]))
    assert [time for segment in segments for time in segment.time] == times[1:]
    finished = [segment.stage.trial for segment in segments if segment.completes(Phase.TRIAL)]
    assert finished == list(range(1, game.trials_done + 1))
