import numpy as np
import pytest
import xarray as xr

import motorlearn as ml
from motorlearn.core.model import Model
from motorlearn.core.seeds import stream


class Line(Model):
    """height = offset + slope x trial + noise x (one normal draw a run), so all is known."""

    name = "line"
    family = "bomi"
    parameters = (
        ml.Parameter("slope", 1.0, (0, 2), unit="cm"),
        ml.Parameter("noise", 1.0, (0, 2)),
        ml.Parameter("ceiling", 1e9, (0, 2e9)),
        ml.Parameter("start", 0.0, (0, 1)),
    )
    offset: float = 0.0
    colour: str = "red"

    def simulate(self, protocol, sets, runs, seed, *, trajectories):
        trial = xr.DataArray(np.arange(1, protocol.trials + 1), dims="trial")
        draw = xr.DataArray([stream(seed, run).standard_normal() for run in runs], dims="run")
        p = sets.rename_axis("parameter_set").to_xarray()
        height = self.offset + p.noise * draw + p.slope * trial
        return xr.Dataset(
            {
                "height": height.assign_attrs(long_name="Height", units="cm"),
                "positive_draw": (p.noise * draw).where(draw > 0),
                "power": height ** xr.DataArray([1, 2], coords={"exponent": [1, 2]}),
                "late": height > protocol.trials,
                "diverged": p.noise * draw > p.ceiling,
            },
            {"trial": trial},
        )


@pytest.fixture
def study():
    """Make a small study of `Line`, with some keys changed."""
    usual = {"model": Line(), "protocol": {"trials": 5}, "runs": 70, "grid": {"slope": [1, 2]}}
    return lambda **changes: usual | changes


@pytest.fixture
def draws():
    return np.array([stream(0, run).standard_normal() for run in range(70)])


MODEL_WITH_NEIGHBOURS = {
    "mine.py": """
import motorlearn as ml
from rules import taught


class Mine(ml.TrialModel):
    parameters = (ml.Parameter("rate", 0.1, (0, 1), "logit"),)

    def update(self, state, p, trial):
        import memory  # Only when the model first runs, which may be on a worker.

        return {"state": memory.KEPT * state.state + taught(p.rate, trial.error)}
""",
    "rules.py": "def taught(rate, error):\n    return 2 * rate * error\n",
    "memory.py": "KEPT = 0.9\n",
    "study.toml": 'model = "mine.py:Mine"\ngrid.repeat = [1, 2]\n',
}


@pytest.fixture
def users_study(tmp_path):
    """A study of two chunks, in a folder with a user's model and the files that it imports."""
    folder = tmp_path / "lab"
    folder.mkdir()
    for name, text in MODEL_WITH_NEIGHBOURS.items():
        (folder / name).write_text(text)
    return folder / "study.toml"
