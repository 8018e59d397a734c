import gc
import io
import signal
import subprocess
import sys
import threading
import time
from subprocess import PIPE

import numpy as np
import pygame
import pytest

import motorlearn as ml
from motorlearn.bomi.calibration import calibration, cursor_at
from motorlearn.bomi.protocol import GameProtocol
from motorlearn.bomi.reading.played import Phase, read_segments, read_settings
from motorlearn.bomi.reading.protocol import read_interface
from tests.game.player import (
    as_lines,
    as_sensor,
    free_movement,
    on_each_frame,
    rest_of_game,
    script,
)

SETTINGS = {"sessions": 2, "trials": 3, "calibration_time": 4, "familiarisation_time": 1}
SHORT = GameProtocol(**SETTINGS, rest_time=0.5)
SAMPLES = list(script(SHORT))
FLAGS = [f"--set={name}={getattr(SHORT, name)}" for name in SHORT.model_fields_set]
TRIAL_4 = [n for n, (stage, *_) in enumerate(SAMPLES) if (stage.phase, stage.trial) == ("trial", 4)]
UNTIL_MID_TRIAL_4 = SAMPLES[: TRIAL_4[20]]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_from_a_piped_player_to_a_fitted_model(command, tmp_path):
    (tmp_path / "game.toml").write_text(
        "sessions = 2\ntrials = 12\ncalibration_time = 10\nfamiliarisation_time = 1\nrest_time = 1"
    )
    protocol = ml.protocol("hml", tmp_path / "game.toml")
    samples = list(script(protocol, seed=5))
    text = "glove v2 ready\n" + as_lines(samples[:900]) + "#@!\n" + as_lines(samples[900:])
    done = command("play", "--protocol", "game.toml", "--seed", 5, "--out", "ada", input=text)
    assert "24 of 24 trials" in done.stdout
    assert "Bad samples skipped: 2" in done.stdout

    segments = list(read_segments(tmp_path / "ada", *Phase))
    assert np.concatenate([s.time for s in segments]).tolist() == [s[1] for s in samples]
    np.testing.assert_array_equal(np.vstack([s.posture for s in segments]), [s[2] for s in samples])
    [person] = ml.read(tmp_path / "ada").people
    interface = person.interface
    assert person.participant == "ada"
    np.testing.assert_array_equal(person.target, protocol.schedule(5).target)
    np.testing.assert_allclose(person.cursor[person.edges[1:] - 1], person.target, atol=0.05)
    postures = person.joints * interface.joint_unit
    np.testing.assert_allclose(cursor_at(interface, postures), person.cursor, atol=1e-4)
    again = read_interface(ml.calibrate(tmp_path / "ada"))
    np.testing.assert_allclose(again.synergies, interface.synergies)

    fit = ml.fit(tmp_path / "ada", fix={"gamma": 0.1, "sigma_q": 0.1, "mu": 2.5})
    assert set(fit.parameters.participant) == {"ada"}
    assert np.isfinite(fit.parameters.estimate).all()


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("stop", ["SIGKILL", "SIGINT"])
def test_a_signal_in_mid_trial_costs_only_that_trial(tmp_path, stop):
    folder = tmp_path / "p"
    arguments = [sys.executable, "-m", "motorlearn", "play", "--out", folder, *FLAGS]
    with subprocess.Popen(arguments, stdin=PIPE, stdout=PIPE, stderr=PIPE, text=True) as game:
        game.stdin.write(as_lines(UNTIL_MID_TRIAL_4))
        game.stdin.flush()
        while game.poll() is None and len(list(folder.glob("0*-homing.npz"))) < 2:
            time.sleep(0.01)
        time.sleep(0.1)
        game.send_signal(getattr(signal, stop))
        assert game.wait(60) == {"SIGKILL": -9, "SIGINT": 0}[stop]
    assert len(ml.read(folder).people[0]) == 3

    before = contents(folder)
    assert ml.play(folder, as_sensor(rest_of_game(folder)), resume=True).trials == 6
    assert contents(folder).items() >= before.items()
    np.testing.assert_array_equal(ml.read(folder).people[0].target, SHORT.schedule().target)


@pytest.fixture
def unfinished(tmp_path):
    played = ml.play(tmp_path / "p", as_sensor(UNTIL_MID_TRIAL_4), SHORT)
    assert (played.trials, played.ending) == (3, "The sensor ended")
    return played.folder


def test_a_failing_sensor_loses_no_sample(tmp_path):
    def sensor():
        yield from as_sensor(UNTIL_MID_TRIAL_4)
        raise ConnectionError("unplugged")

    with pytest.raises(ConnectionError, match="unplugged"):
        ml.play(tmp_path, sensor(), SHORT)
    assert sum(len(s.time) for s in read_segments(tmp_path, *Phase)) == len(UNTIL_MID_TRIAL_4)
    assert ml.read(tmp_path).people[0].remarks == (
        "The game stopped after 3 of 6 trials.",
        "Interrupted attempts at a trial are left out (1).",
    )


def test_a_stall_pauses_with_a_message_and_the_trial_is_played_again(tmp_path, monkeypatch):
    paused = threading.Event()

    def watch(game, message):
        if "Paused" in message and len(list(tmp_path.glob("0*-trial.npz"))) == 4:
            paused.set()

    def sensor():
        yield from as_sensor(UNTIL_MID_TRIAL_4)
        assert paused.wait(30)
        yield from as_sensor(rest_of_game(tmp_path))

    on_each_frame(monkeypatch, watch)
    assert ml.play(tmp_path, sensor(), SHORT).trials == 6
    trials = [(s.stage.trial, s.outcome) for s in read_segments(tmp_path, Phase.TRIAL)]
    assert trials[3:5] == [(4, "interrupted"), (4, "captured")]


def test_the_window_shows_target_and_cursor_where_they_are_until_it_is_closed(
    tmp_path, monkeypatch
):
    pictures = []

    def watch(game, message):
        if (game.stage.phase, game.stage.trial) == ("trial", 1):
            pictures.append((pygame.surfarray.array3d(pygame.display.get_surface()), game.stage))
            pygame.event.post(pygame.event.Event(pygame.QUIT))

    on_each_frame(monkeypatch, watch)
    assert ml.play(tmp_path, as_sensor(SAMPLES), SHORT).ending == "The game was stopped"
    [(pixels, stage)] = pictures
    board = np.argwhere((pixels == (0x1E, 0x24, 0x2B)).all(axis=2))
    low, high = board.min(axis=0), board.max(axis=0)
    for colour, expected in [((0xE6, 0x9F, 0), stage.target), ((0x56, 0xB4, 0xE9), stage.start)]:
        x, y = (np.argwhere((pixels == colour).all(axis=2)).mean(axis=0) - low) / (high - low) * 5
        np.testing.assert_allclose((x, 5 - y), expected, atol=0.05)


def test_samples_that_wait_when_the_window_closes_are_kept(tmp_path, monkeypatch):
    sent = threading.Event()

    def sensor():
        yield from as_sensor(SAMPLES)
        sent.set()

    def watch(game, message):
        if game.trials_done:
            assert sent.wait(30)
            pygame.event.post(pygame.event.Event(pygame.QUIT))

    on_each_frame(monkeypatch, watch)
    assert ml.play(tmp_path, sensor(), SHORT).trials == 1
    assert sum(len(s.time) for s in read_segments(tmp_path, *Phase)) == len(SAMPLES)


def test_an_earlier_game_can_be_replayed(unfinished, tmp_path, monkeypatch):
    monkeypatch.setattr("motorlearn.bomi.game.sensors._LONGEST_REPLAYED_GAP", 0.0)
    again = ml.play(tmp_path / "again", unfinished, SHORT).folder
    np.testing.assert_array_equal(*(ml.read(f).people[0].cursor for f in (again, unfinished)))


def test_a_replayed_table_that_lacks_a_named_channel_is_refused(tmp_path):
    interface = calibration(free_movement(channels=2), 5, channels=["ring", "thumb"]).interface
    (tmp_path / "t.csv").write_text("time,thumb,wrist\n0,1,2\n0.01,2,1\n0.02,1,2\n")
    with pytest.raises(ml.InputError, match="but not ring"):
        ml.play(tmp_path / "p", tmp_path / "t.csv", interface=interface)


def test_the_mouse_calibrates_an_interface(tmp_path, monkeypatch):
    def watch(game, message):
        if game.interface:
            pygame.event.post(pygame.event.Event(pygame.KEYDOWN, key=pygame.K_ESCAPE))

    random = np.random.default_rng(0)
    monkeypatch.setattr(pygame.mouse, "get_pos", lambda: random.integers(600, size=2))
    on_each_frame(monkeypatch, watch)
    ml.play(tmp_path, "mouse", {"calibration_time": 1})
    assert read_settings(tmp_path)[0].interface.basis().shape == (2, 2)


def test_a_given_interface_skips_calibration(tmp_path):
    interface = ml.Interface.synthetic(joints=5)
    sensor = as_sensor(script(SHORT, interface=interface))
    assert ml.play(tmp_path, sensor, SHORT, interface=interface).trials == 6
    assert not list(tmp_path.glob("*calibration*"))
    np.testing.assert_array_equal(ml.read(tmp_path).interface.cursor_map, interface.cursor_map)


def test_a_failed_calibration_is_kept_and_can_be_repeated(tmp_path):
    with pytest.raises(ml.InputError, match="fewer than two directions"):
        ml.play(tmp_path, [(n / 50, np.ones(6)) for n in range(300)], SHORT)
    assert ml.play(tmp_path, as_sensor(SAMPLES), resume=True).trials == 6
    assert len(list(tmp_path.glob("*calibration.npz"))) == 2


def test_a_recording_is_never_overwritten_nor_resumed_on_other_terms(unfinished):
    before = contents(unfinished)
    for options, message in [
        ({}, "never overwritten"),
        ({"resume": True, "seed": 1}, "setting of seed"),
        ({"resume": True, "protocol": {"trials": 9}}, "setting of trials"),
        ({"resume": True, "interface": {"joints": 6}}, "setting of interface"),
    ]:
        with pytest.raises(ml.InputError, match=message):
            ml.play(unfinished, as_sensor(SAMPLES), **options)
    assert contents(unfinished) == before
    sensor, file = as_sensor(rest_of_game(unfinished)), unfinished / "interface.nc"
    assert ml.play(unfinished, sensor, SHORT, interface=file, seed=0, resume=True).trials == 6


def test_a_damaged_recording_is_explained(unfinished):
    first = min(unfinished.glob("*trial.npz"))
    first.write_bytes(first.read_bytes()[:-100])
    with pytest.raises(ml.InputError, match=first.name):
        ml.read(unfinished)
    first.unlink()
    with pytest.raises(ml.InputError, match="trial 1 is missing"):
        ml.read(unfinished)
    with pytest.raises(ml.InputError, match="trial 1 is missing"):
        ml.play(unfinished, [], resume=True)
    (unfinished / "game.json").write_text('{"format_version": 2}')
    with pytest.raises(ml.InputError, match="later motorlearn"):
        ml.read(unfinished)


def test_a_damaged_stage_is_not_left_open(unfinished):
    first = min(unfinished.glob("*trial.npz"))
    first.write_bytes(first.read_bytes()[:-100])
    with pytest.raises(ml.InputError) as failure:  # It keeps alive whatever was being read.
        ml.read(unfinished)
    assert first.name in str(failure.value)
    files = [one for one in gc.get_objects() if type(one) is io.BufferedReader and not one.closed]
    assert str(first) not in [str(file.name) for file in files]


def test_resuming_clears_the_drafts_of_a_killed_game_and_nothing_else(unfinished):
    for name in (".000009-trial.npz.123.draft", ".interface.nc.123.draft", ".notes.txt.1.draft"):
        (unfinished / name).write_text("half")
    ml.play(unfinished, as_sensor(rest_of_game(unfinished)), resume=True)
    assert [path.name for path in unfinished.glob(".*")] == [".notes.txt.1.draft"]


def test_a_game_that_was_killed_as_it_began_can_begin_again(tmp_path):
    (tmp_path / ".game.json.123.draft").write_text("{")
    assert ml.play(tmp_path, as_sensor(UNTIL_MID_TRIAL_4), SHORT).trials == 3
    assert not list(tmp_path.glob(".*"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sensor": "glove"}, "stdin, mouse or a file"),
        ({"sensor": "serial"}, "say which, as in serial:COM3"),
        ({"sensor": "serial:", "baud": 0}, "baud"),
        ({"sensor": 3}, "must yield"),
        ({"sensor": []}, "no good sample"),
        ({"clock": "hours"}, "Unknown `clock`"),
        ({"seed": -1}, "seed"),
        ({"resume": True}, "no game to resume"),
        ({"resume": "no"}, "True or False"),
        ({"protocol": {"screen": 4}}, "off the screen"),
        ({"protocol": {"time_limit": 0.1}}, "no time to hold"),
        ({"interface": ml.Interface(np.eye(2), np.eye(2))}, "no mean posture"),
        ({"interface": calibration(free_movement(), 8).interface}, "screen of 8 units"),
    ],
)
def test_a_mistake_is_explained_and_leaves_nothing_behind(tmp_path, options, message):
    with pytest.raises(ml.InputError, match=message):
        ml.play(tmp_path / "p", **options)
    assert not list(tmp_path.iterdir())
