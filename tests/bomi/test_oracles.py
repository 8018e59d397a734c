"""The shipped kernel against the authors' own code, under the same noise."""

from dataclasses import replace

import numba
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import motorlearn as ml
from motorlearn.bomi.kernels import hml_layout as fields
from motorlearn.bomi.kernels.noise import OFFSET_SHIFT, Noise
from motorlearn.bomi.metrics import reaching_error, straightness
from motorlearn.bomi.protocol import GameProtocol
from motorlearn.core.lanes import WIDTH

DEFAULTS = {p.name: np.full(WIDTH, p.default) for p in ml.HML.parameters}
SILENT = DEFAULTS | {"sigma_u": np.zeros(WIDTH), "sigma_q": np.zeros(WIDTH)}


@pytest.fixture(scope="module")
def oracle(shared):
    return lambda name: pd.read_csv(shared / "oracles" / "hml" / f"{name}.csv")


@numba.njit(cache=True)
def pseudo_noise(steps):
    z, state = np.empty(steps * 38), 1
    for n in range(len(z)):
        state = state * 16807 % 2147483647
        z[n] = np.sqrt(12) * (state / 2147483647 - 0.5)
    return z.reshape(steps, 2, 19)


class OracleNoise:
    """The oracles' stream in the kernel's basis, as a pool that the first lane reads in order."""

    def __init__(self, learner, steps):
        h, touching = len(learner.body.s2), learner.body.c.shape[1]
        z = pseudo_noise(steps) @ learner.basis.T
        task = np.hstack([z[:, :, :h].transpose(0, 2, 1).reshape(steps, -1), z[:, 0, h:touching]])
        spare = z[:, 0, touching:]
        self.widths = task.shape[1], spare.shape[1]
        self.spare_start, size = task.size, task.size + spare.size
        self.mask = 2 ** size.bit_length() - 1
        self.pool = np.zeros(self.mask + WIDTH)
        self.pool[:size] = np.r_[task.ravel(), spare.ravel()]

    def at(self, step):
        starts = step * self.widths[0], self.spare_start + step * self.widths[1]
        return Noise(self.pool, 1, self.mask, 1, *(n << OFFSET_SHIFT for n in (1, *starts)))


def cycling_schedule(sessions):
    """The oracles' free reaching: trial t takes entry t mod 3 of the other targets."""
    protocol = GameProtocol(sessions=sessions)
    start, target = [], []
    for trial in range(60 * sessions):
        start.append(target[-1] if trial % 60 else protocol.start)
        target.append([point for point in protocol.targets if point != start[-1]][trial % 3])
    return replace(protocol.schedule(), start=np.array(start), target=np.array(target))


def exact_learner(subject, **settings):
    return ml.HML(precision="float64", **settings).learner(subject.interface)


def test_human_metrics(subject, oracle):
    [person], human = subject.people, oracle("human")
    assert_allclose(reaching_error(person), human["RE"], rtol=0, atol=1e-9)
    assert_allclose(straightness(person), human["SoT"], rtol=0, atol=1e-9)


@pytest.mark.parametrize(
    ("name", "values", "weights"),
    [
        ("model_pseudonoise", DEFAULTS, 1e-4),
        ("model_noisefree_warm", SILENT, ((-0.3, 0.1, 0.05, 0), (0.1, 0.3, 0, 0.05))),
        ("model_noisefree_cold", SILENT, 1e-4),
    ],
)
def test_replays(subject, oracle, name, values, weights):
    learner = exact_learner(subject, initial_weights=weights)
    plan = learner.plan([subject.protocol.schedule()])
    outcome = learner.run(plan, values, OracleNoise(learner, 234_598).at(0))
    ours = {
        "RE": outcome.reaching_error,
        "SoT": outcome.straightness,
        "FME_C": outcome.forward_model_error,
        "FME_W": outcome.weight_error,
        "x_end": outcome[fields.END_X],
        "y_end": outcome[fields.END_Y],
    }
    assert outcome[fields.STEPS][:, 0].tolist() == oracle("schedule")["n_steps"].tolist()
    for column, measure in ours.items():
        assert_allclose(measure[:, 0], oracle(name)[column], rtol=0, atol=1e-6, err_msg=column)
    chat = outcome.logs.carried[2:, 0].reshape(-1, 2).T @ learner.basis[:4]
    final = oracle("model_final_What").query("run == @name").iloc[:, 2:]
    assert_allclose(chat @ np.linalg.pinv(subject.interface.basis()), final, rtol=0, atol=1e-6)


def test_effort_with_the_authors_restarts(subject, oracle):
    learner = exact_learner(subject, initial_weights=1e-3)
    plan, noise = learner.plan([cycling_schedule(8)]), OracleNoise(learner, 400_000)
    rows, carried, clock, restarts = [], None, 0, 0
    while len(rows) < len(plan):
        trial = plan[len(rows)][None]
        outcome = learner.run(
            trial, DEFAULTS, noise.at(clock), entry_radius=0.15, all_joints=True, carried=carried
        )
        clock += int(outcome[fields.STEPS][0, 0])
        if outcome.timed_out[0, 0]:
            restarts += 1
            continue
        carried = outcome.logs.carried
        measures = (
            outcome.driving_effort,
            outcome.exploratory_effort,
            outcome.speed,
            outcome.accuracy,
        )
        rows.append([measure[0, 0] for measure in measures])
    assert restarts == 11
    assert_allclose(rows, oracle("effort_pseudonoise").iloc[:, 1:], rtol=0, atol=1e-6)


def test_flexibility(subject):
    learner = exact_learner(subject, initial_weights=1e-3, synergies=10)
    plan = learner.plan([replace(cycling_schedule(4), duration=np.full(240, 1000.0))])
    noise = OracleNoise(learner, 400_000).at(0)
    outcome = learner.run(plan, DEFAULTS, noise, entry_radius=0.15)
    assert outcome.weight_error[-1, 0] == pytest.approx(0.542484055963628, abs=1e-9)


def test_satisficing(subject):
    learner = exact_learner(subject, initial_weights=1e-3, freeze_at=0.5)
    plan, noise = learner.plan([cycling_schedule(8)]), OracleNoise(learner, 400_000)
    steps = np.array([120, 200, 300])
    outcome = learner.run(plan, DEFAULTS, noise.at(0), entry_radius=0.15, sample_steps=steps)
    success = outcome.success((0.3, 0.5, 0.7, 0.9))[..., 0]
    # The authors' code skips a trial that ends exactly one step before a checkpoint.
    skipped = outcome[fields.STEPS][:, 0] + 1 == steps[:, None, None]
    assert np.isfinite(outcome[fields.FROZEN_AT][:, 0]).sum() == 315
    assert np.nansum(np.where(skipped, 0, success), axis=-1).tolist() == [
        [0, 0, 2, 33],
        [8, 69, 133, 202],
        [95, 209, 288, 310],
    ]
