import contextlib
import io
import itertools
import time

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from motorlearn import InputError
from motorlearn.bomi.game import sensors
from motorlearn.bomi.game.feed import Feed


def drain(sensor, channels=None):
    feed, samples = Feed(sensor, channels), []
    while not feed.has_ended:
        samples += feed.take()
        time.sleep(0.001)
    feed.raise_any_failure()
    return samples, feed.skipped


def piped(text, tick=1.0):
    return sensors.lines(io.StringIO(text), tick)


def steady(start=0, count=40):
    return "".join(f"{start + n / 100} {n} 1\n" for n in range(count))


@pytest.mark.parametrize(
    "line",
    [
        *("0.5 1.5 -2", "0.5,1.5,-2", "0.5, 1.5, -2,\r", "\t0.5\t1.5\t-2", "0,5;1,5;-2"),
        *("0,5 1,5 -2", "[0.5, 1.5, -2]", "5e-1  +1.5 -2.\n\n"),
    ],
)
def test_lines_as_programs_print_them(line):
    assert list(piped(line + "\n")) == [(0.5, [1.5, -2])]


def test_other_clocks():
    assert list(piped("500 1 2", 1e-3)) == [(0.5, [1, 2])]
    before, [(stamp, values)] = time.perf_counter(), piped("500 1 2", None)
    assert before <= stamp <= time.perf_counter()
    assert values == [500, 1, 2]


def test_bad_lines_are_counted_and_skipped():
    bad = ["hello", "0.4 1", "0.4 1 2 3", "0.4 nan 1", "0.4,,1", "inf 1 2", "0.1 1 2", "900 1 2"]
    text = "7 1\n" + steady() + "\n".join(bad) + "\n" + steady(0.4)
    samples, skipped = drain(piped(text))
    assert [sample.posture[0] for sample in samples] == [*range(40), *range(40)]
    assert skipped == sum(sample.skipped for sample in samples) == len(bad) + 1
    assert not any(sample.follows_break for sample in samples)


@pytest.mark.parametrize("restart", [0, 100])
def test_a_jump_of_the_clock_is_a_break_and_loses_nothing(restart):
    samples, skipped = drain(piped(steady(50) + steady(restart)))
    assert (len(samples), skipped) == (80, 0)
    assert [n for n, sample in enumerate(samples) if sample.follows_break] == [40]


def test_a_sensor_may_reuse_its_buffer():
    def sensor(buffer):
        for n in range(50):
            buffer[:] = n
            yield n / 100, buffer

    assert [sample.posture[0] for sample in drain(sensor(np.zeros(2)))[0]] == list(range(50))


@pytest.mark.parametrize(
    ("sensor", "channels", "message"),
    [
        ([], None, "no good sample"),
        (itertools.repeat("text"), None, "samples are bad"),
        ([(1.7e12 + 16 * n, (1, 2)) for n in range(50)], None, "clock='ms'"),
        ([(np.sin(n), (1, 2)) for n in range(50)], None, "clock='none'"),
        ([(0.3, (1, 2))] * 50, None, "clock='none'"),
        ([(n / 50, 1) for n in range(50)], None, "sends 1 channels"),
        ([(n / 50, (1, 2, 3)) for n in range(50)], 2, "interface has 2"),
    ],
)
def test_a_wrong_sensor_is_explained(sensor, channels, message):
    with pytest.raises(InputError, match=message):
        drain(sensor, channels)


@given(st.text("0123456789.,;-e n\n\t[", max_size=200), st.booleans())
def test_any_text_gives_ordered_samples_or_a_message(text, after_good):
    with contextlib.suppress(InputError):
        samples, _ = drain(piped(steady() + text if after_good else text))
        assert all(b.follows_break or b.time >= a.time for a, b in itertools.pairwise(samples))
        assert len({sample.posture.shape for sample in samples}) <= 1


def test_replay_keeps_a_files_stamps_and_pace(tmp_path):
    file = tmp_path / "stream.csv"
    file.write_text("a;b;Time (ms)\n" + "".join(f"{n % 3};0,5;{10 * n}\n" for n in range(21)))
    start = time.perf_counter()
    stamps, postures = zip(*sensors.replay(file, 1e-3), strict=True)
    assert time.perf_counter() - start >= 0.2
    np.testing.assert_allclose(stamps, np.arange(21) / 100)
    assert postures[5].tolist() == [2, 0.5]
    assert next(sensors.replay(file, 1e-3, ("b", "a")))[1].tolist() == [0.5, 0]
    with pytest.raises(InputError, match="clock='ms'"):
        sensors.replay(file, 1.0)


def test_the_mouse_is_behind_a_linear_map_that_its_seed_fixes():
    def seen(pointer, seed=0):
        return next(sensors.mouse(lambda: pointer, seed))[1]

    np.testing.assert_allclose(seen((0.3, -0.5)), 0.3 * seen((1, 0)) - 0.5 * seen((0, 1)))
    assert not np.allclose(seen((1, 0)), seen((1, 0), seed=1))


@pytest.mark.parametrize("system", ["Windows", "Darwin"])
def test_the_end_of_a_pipe_on_windows_names_the_shell_that_holds_it_back(
    tmp_path, monkeypatch, capsys, system
):
    monkeypatch.setattr("platform.system", lambda: system)
    (tmp_path / "piped").write_text("0 1 2\n")
    with (tmp_path / "piped").open() as piped:
        monkeypatch.setattr("sys.stdin", piped)
        assert list(sensors.standard_input(1.0)) == [(0, [1, 2])]
    assert ("cmd /c" in capsys.readouterr().err) == (system == "Windows")
