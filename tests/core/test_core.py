"""Parameters, spaces, parallel work and lanes."""

import threading

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import motorlearn as ml
from motorlearn.core import lanes
from motorlearn.core.compiled import kernel
from motorlearn.core.parallel import parallel_map, using_workers, worker_count
from motorlearn.core.parameters import parameter_sets
from motorlearn.core.space import Space

DECLARED = (
    ml.Parameter("slow", 0.1, (0.01, 1), "log", at_most="fast"),
    ml.Parameter("fast", 0.5, (0, 1), "logit"),
    ml.Parameter("bias", 0, (-2, 2)),
)


def test_numbers_are_spread_over_a_batch_and_defaults_filled_in():
    sets = parameter_sets(DECLARED, {"bias": [1, 2], "fast": 0.7})
    assert sets.to_dict("list") == {"slow": [0.1, 0.1], "fast": [0.7, 0.7], "bias": [1, 2]}


def test_a_fits_table_gives_one_set_a_participant():
    table = pd.DataFrame(
        {
            "level": ["group", *["participant"] * 4],
            "parameter": ["bias", "bias", "fast", "bias", "fast"],
            "estimate": [9, 1, 0.2, 2, 0.3],
        }
    )
    assert parameter_sets(DECLARED, table).to_numpy().tolist() == [[0.1, 0.2, 1], [0.1, 0.3, 2]]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"Slow": 1}, "Did you mean 'slow'"),
        ({"slow": 0.9}, "slow may not exceed fast"),
        ({"fast": 2}, "from 0 to 1, not 2"),
        ({"bias": np.nan}, "finite number"),
        ({"bias": "1,5"}, "must be a number"),
        ({"bias": []}, "one number or a flat list"),
        ([1, 2], "by name"),
    ],
)
def test_wrong_values_are_named(values, message):
    with pytest.raises(ml.InputError, match=message):
        parameter_sets(DECLARED, values)


def test_the_cubes_middle_is_the_middle_on_each_scale():
    space = Space.of(DECLARED, fix={"fast": 0.9}, bound={"bias": (1, 2)})
    assert space.values(np.array([0.5, 0.5])) == pytest.approx(
        {"slow": 0.1, "fast": 0.9, "bias": 1.5}
    )


@pytest.mark.parametrize(
    ("fix", "bound", "message"),
    [
        ({"bias": 1}, {"bias": (0, 2)}, "both fixed and bounded"),
        ({}, {"bias": (2, 1)}, "must rise"),
        ({}, {"slow": (0, 1)}, "log scale"),
        ("bias", {}, "by name"),
    ],
)
def test_impossible_limits_are_named(fix, bound, message):
    with pytest.raises(ml.InputError, match=message):
        Space.of(DECLARED, fix, bound)


def test_parallel_work_keeps_its_order_and_does_not_nest():
    def work(n):
        return n, worker_count(), threading.get_ident()

    with using_workers(3):
        numbers, inner, threads = zip(*parallel_map(work, range(50)), strict=True)
    assert numbers == tuple(range(50))
    assert set(inner) == {1}
    assert threading.get_ident() not in threads


@kernel
def _mixed(a, b, out):
    x, y = lanes.load(a, 0), lanes.load(b, 0)
    chosen = lanes.where((x < y) | ~(x <= 0), lanes.sqrt(abs(x)) / 2, lanes.maximum(-x, y) * y - 1)
    lanes.store(out, 0, chosen)


@kernel
def _move(source, index, mask, destination):
    values, place, chosen = lanes.rows(source, 2), lanes.load(index, 0), lanes.load(mask, 0) > 0
    lanes.gather(source, place, chosen, values)
    lanes.scatter(destination, place, chosen, values)


@given(seed=st.integers(0, 10**6), rows=st.integers(1, 4), share=st.sampled_from([0, 0.5, 1]))
def test_lanes_do_what_numpy_does(seed, rows, share):
    random, every = np.random.default_rng(seed), np.arange(lanes.WIDTH)
    a, b, out = random.normal(size=(3, lanes.WIDTH))
    _mixed(a, b, out)
    assert_allclose(out, np.where((a < b) | (a > 0), abs(a) ** 0.5 / 2, np.maximum(-a, b) * b - 1))

    source = random.normal(size=(rows, 2, lanes.WIDTH))
    index, mask = random.integers(rows, size=lanes.WIDTH), random.random(lanes.WIDTH) < share
    moved, expected = np.zeros((2, *source.shape))
    _move(source, index.astype(float), mask.astype(float), moved)
    expected[index[mask], :, every[mask]] = source[index[mask], :, every[mask]]
    assert_array_equal(moved, expected)
