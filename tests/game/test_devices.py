import json
import os
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import islice

import numpy as np
import pygame
import pytest

import motorlearn as ml
from motorlearn.bomi.protocol import GameProtocol
from motorlearn.bomi.reading.played import Phase, read_segments, read_settings
from tests.game.devices import LSL_EPOCH, Outlet, VirtualPort
from tests.game.player import on_each_frame, rest_of_game, script

try:
    from motorlearn.bomi.game.serial_port import SerialPort
except AttributeError:
    if sys.platform != "win32":
        raise
    pytest.skip("Wine lacks a function with which pyserial lists ports", allow_module_level=True)

SHORT = GameProtocol(sessions=1, trials=2, calibration_time=0.5, familiarisation_time=0)
LABELS = ("thumb", "index", "middle", "ring", "little", "wrist")
PATIENCE = 30


@pytest.fixture
def port(tmp_path):
    if sys.platform == "win32":
        pytest.skip("needs a pseudo-terminal")
    virtual = VirtualPort(tmp_path / "glove")
    yield virtual
    with suppress(FileNotFoundError):
        virtual.unplug()


@pytest.fixture
def lsl(monkeypatch):
    try:
        from motorlearn.bomi.game import lsl
    except ml.InputError as error:
        if os.environ.get("MOTORLEARN_REQUIRE_ALL"):
            raise
        pytest.skip(str(error))
    monkeypatch.setattr(lsl, "_SEARCHES", 2)
    return lsl


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def play_with_a_replug(folder, device, is_connected, monkeypatch, before=lambda: None):
    """Play at 1,000 Hz, unplug in trial 2, and go on with a new clock. Return what was sent."""
    samples = list(script(SHORT, rate=1000))
    first = samples[: [stage.trial for stage, *_ in samples].index(2) + 300]
    shown = {"message": ()}
    failed = threading.Event()

    def watch(game, message):
        shown.update(message=message, game=game)
        if failed.is_set():
            pygame.event.post(pygame.event.Event(pygame.QUIT))

    def sensor():
        try:
            wait_until(lambda: "Waiting for the sensor" in shown["message"])
            before()
            device.send(first)
            wait_until(lambda: shown["game"].trials_done and shown["game"].elapsed > 0.2985)
            device.unplug()
            wait_until(lambda: "Paused" in shown["message"])
            wait_until(lambda: len(list(folder.glob("0*-trial.npz"))) == 2)
            rest = rest_of_game(folder)
            device.plug_in()
            wait_until(is_connected)
            device.send(rest)
        except BaseException:
            failed.set()
            raise
        return first + rest

    on_each_frame(monkeypatch, watch)
    with ThreadPoolExecutor(1) as thread:
        sending = thread.submit(sensor)
        played = ml.play(folder, device.name, SHORT)
    sent = sending.result()
    assert (played.trials, played.skipped) == (2, 0)
    outcomes = [segment.outcome for segment in read_segments(folder, Phase.TRIAL)]
    assert outcomes == ["captured", "interrupted", "captured"]
    segments = list(read_segments(folder, *Phase))
    np.testing.assert_array_equal(np.vstack([s.posture for s in segments]), [s[2] for s in sent])
    return np.concatenate([s.time for s in segments]), np.array([s[1] for s in sent])


def test_a_serial_port_loses_no_sample_and_may_be_unplugged(port, tmp_path, monkeypatch):
    opened = []
    connect = SerialPort._connect
    monkeypatch.setattr(SerialPort, "_connect", lambda self: opened.append(connect(self)))
    kept, sent = play_with_a_replug(tmp_path / "p", port, lambda: len(opened) == 2, monkeypatch)
    np.testing.assert_array_equal(kept, sent)
    SerialPort(str(port.path), 9600, 1.0).close()  # The game has let go of it.


def test_a_stream_loses_no_sample_may_be_restarted_and_is_answered_by_markers(
    lsl, tmp_path, monkeypatch
):
    outlet = Outlet(labels=LABELS)
    markers = []
    recorder = ThreadPoolExecutor(1)

    def record(inlet):
        while not markers or not markers[-1]["event"].startswith("game"):
            [text], _ = inlet.pull_sample(PATIENCE)
            markers.append(json.loads(text))

    def subscribe():
        [found] = lsl.pylsl.resolve_byprop("type", "Markers", timeout=PATIENCE)
        inlet = lsl.pylsl.StreamInlet(found)
        inlet.open_stream(PATIENCE)
        recorder.submit(record, inlet)

    with recorder:
        kept, sent = play_with_a_replug(
            tmp_path, outlet, lambda: outlet.outlet.have_consumers(), monkeypatch, subscribe
        )
    np.testing.assert_array_equal(kept, LSL_EPOCH + sent)
    assert read_settings(tmp_path)[0].interface.channels == LABELS
    assert ", ".join(marker["event"] for marker in markers) == (
        "calibration start, calibration time up, session start, homing start, homing captured, "
        "trial start, trial captured, trial start, trial interrupted, pause, resume, "
        "homing start, homing captured, trial start, trial captured, game finished"
    )
    starts = [marker for marker in markers if marker["event"] == "trial start"]
    assert [(one["trial"], one["target"], one["sensor_time"]) for one in starts] == [
        (one.stage.trial, one.stage.target, one.time[0])
        for one in read_segments(tmp_path, Phase.TRIAL)
    ]


def test_parts_of_lines_are_never_taken_for_samples(port, monkeypatch):
    with monkeypatch.context() as patch:  # The sensor is in mid-line as the port opens.
        patch.setattr(time, "sleep", lambda _: (port.write(b"5 46\r"), threading.Event().wait(0.1)))
        device = SerialPort(str(port.path), 9600, None)
    with closing(device):
        readings = iter(device)
        port.write(b"\n45 46\r\n\xff\xfe\n45 4")
        assert [values for _, values in islice(readings, 2)] == [[45, 46], ()]
        port.write(b"7\r45 4")
        assert next(readings)[1] == [45, 47]
        port.unplug()
        assert next(readings)[1] == ()


def test_the_baud_rate_reaches_the_port(port, tmp_path, monkeypatch):
    import termios

    on_each_frame(monkeypatch, lambda *_: pygame.event.post(pygame.event.Event(pygame.QUIT)))
    ml.play(tmp_path / "p", port.name, baud=57_600)
    assert termios.tcgetattr(port.far)[4] == termios.B57600


def test_a_port_that_is_taken_is_explained(port, tmp_path):
    with closing(SerialPort(str(port.path), 9600, 1.0)):  # noqa: SIM117
        with pytest.raises(ml.InputError, match="no other program has it"):
            ml.play(tmp_path / "p", port.name)


def test_a_missing_port_is_explained(tmp_path):
    with pytest.raises(ml.InputError, match=r"cannot be opened.*Ports here"):
        ml.play(tmp_path / "p", f"serial:{tmp_path / 'absent'}")
    assert not list(tmp_path.iterdir())


def test_a_wrong_stream_is_explained(lsl, tmp_path):
    outlets = [Outlet(source="left"), Outlet(source="right"), Outlet("Notes", 1, kind="string")]
    for name, message in [
        ("glove", r"no stream has this name.*found: 'Glove' .*left.*'Glove' .*right.*'Notes'"),
        ("Glove", "2 streams have this name.*Give a source ID"),
        ("Notes", "carries text"),
    ]:
        with pytest.raises(ml.InputError, match=message):
            ml.play(tmp_path / "p", f"lsl:{name}")
    assert not list(tmp_path.iterdir())
    with closing(lsl.Stream("right", 1.0, ())):
        assert [one.outlet.have_consumers() for one in outlets] == [False, True, False]


def test_channels_are_matched_by_label_and_overlapping_chunks_are_kept(lsl):
    outlet = Outlet(channels=3, labels=("battery", "thumb", "ring"), kind="int16")
    with closing(lsl.Stream("Glove", 1.0, ("ring", "thumb"))) as stream:
        assert outlet.outlet.wait_for_consumers(PATIENCE)
        for stamp in (10.0, 10.02, 10.01, 10.03, 2.0):
            outlet.outlet.push_sample([99, 1, 2], stamp)
        stamps, postures = zip(*islice(stream, 5), strict=True)
    assert stamps == (10.0, 10.02, 10.02, 10.03, 2.0)
    assert postures[0].tolist() == [2, 1]


@pytest.mark.parametrize("sensor", ["serial:COM3", "lsl:Glove"])
def test_without_the_extra_its_command_is_given(tmp_path, monkeypatch, sensor):
    monkeypatch.setitem(sys.modules, "serial", None)
    monkeypatch.setitem(sys.modules, "pylsl", None)
    with pytest.raises(ml.InputError, match=r"\.\[sensors\]"):
        ml.play(tmp_path, sensor)


def test_without_liblsl_the_remedy_is_given(command, tmp_path, monkeypatch):
    (tmp_path / "liblsl.so").write_text("not a library")
    monkeypatch.setenv("PYLSL_LIB", str(tmp_path / "liblsl.so"))
    done = command("play", "--sensor", "mouse", "--markers", "--out", "p", exits=2)
    assert "conda-forge liblsl" in " ".join(done.stderr.split())
