"""A user's model is checked, named and found like a built-in one, in every family."""

import os
import pickle
import shutil
import subprocess
import sys

import numpy as np
import pytest

import motorlearn as ml

GAME = {"sessions": 2, "trials": 15, "trial_duration": 2.5}
MODEL = """
import motorlearn as ml
from rules import taught


class Mine(ml.TrialModel):
    parameters = (ml.Parameter("rate", 0.1, (0, 1), "logit"),)

    def update(self, state, p, trial):
        import lab.memory

        return {"state": lab.memory.KEPT * state.state + taught(p.rate, trial.error)}
"""
NOISELESS = {"motor_noise": 0, "state_noise": 0}
STEP = {"blocks": [{"trials": 2, "perturbation": 10}]}


def write_model(folder, gain=1):
    (folder / "lab").mkdir(parents=True, exist_ok=True)
    (folder / "lab" / "__init__.py").write_text("")
    (folder / "lab" / "memory.py").write_text("from .constants import KEPT")
    (folder / "lab" / "constants.py").write_text("KEPT = 0.9")
    (folder / "rules.py").write_text(f"def taught(rate, error): return {gain} * rate * error")
    (folder / "mine.py").write_text(MODEL)
    return str(folder / "mine.py")


def second_response(model):
    return ml.simulate(model, STEP, parameters=NOISELESS).response.sel(trial=2).item()


def test_a_subclass_competes_under_its_own_name():
    class Variant(ml.Pierella):
        parameters = (*ml.Pierella.parameters[:2], ml.Parameter("exploration", 1.5, (1, 2), "log"))

    data = ml.simulate("pierella", GAME, trajectories=True)
    estimates = ml.compare(data, [ml.Pierella(), Variant()]).parameters
    noise = estimates.query("parameter == 'exploration'").set_index("model")["estimate"]
    assert noise["pierella"] < 1 <= noise["Variant"]


def test_variants_of_one_model_compete_under_their_settings():
    class Leaky(ml.SingleRate):
        leak: float = 0.0

        def update(self, state, p, trial):
            return {"state": (p.retention - self.leak) * state.state + p.rate * trial.error}

    ranking = ml.compare(ml.simulate("single-rate"), [Leaky(), Leaky(leak=0.5)]).ranking
    assert list(ranking["model"][:2]) == ["Leaky", "Leaky (leak=0.5)"]


@pytest.mark.parametrize("base", [ml.SingleRate, ml.Pierella, ml.ADP])
def test_mistakes_in_a_definition_are_named_in_every_family(base):
    rate = ml.Parameter("rate", 0.1, (0, 1))
    mistakes = {
        "tuple of Parameter": {"parameters": rate},
        "'rate' is taken": {"parameters": (rate, rate)},
        "unknown|Unknown": {"parameters": (ml.Parameter("a", 0, (0, 1), at_most="b"),)},
        "must be some text": {"name": None},
    }
    for message, members in mistakes.items():
        with pytest.raises(ml.InputError, match=message):
            type("Mine", (base,), {"__module__": __name__, **members})


@pytest.mark.parametrize("name", ["single-rate", "pierella"])
def test_two_models_of_one_name_are_refused(name):
    twin = type("Twin", (type(ml.model(name)),), {"__module__": __name__, "name": name})
    with pytest.raises(ml.InputError, match=f"Two models are called {name}"):
        ml.recover([name, twin])


def test_a_model_that_lacks_a_method_is_told_which(tmp_path):
    (tmp_path / "half.py").write_text("import motorlearn as ml\nclass Half(ml.TrialModel): ...")
    with pytest.raises(ml.InputError, match="Write its method update"):
        ml.model(str(tmp_path / "half.py"))


def test_a_file_imports_its_own_neighbours_and_sees_them_edited(tmp_path):
    one, other = write_model(tmp_path / "one"), write_model(tmp_path / "other", gain=2)
    assert [second_response(one), second_response(other)] == pytest.approx([1, 2])
    assert second_response(write_model(tmp_path / "one", gain=3)) == pytest.approx(3)
    assert "rules" not in sys.modules


def test_a_mistake_in_a_neighbour_is_located(tmp_path):
    address = write_model(tmp_path)
    (tmp_path / "rules.py").write_text("\n1 / 0")
    with pytest.raises(ml.InputError, match=r"rules\.py, line 2: ZeroDivisionError"):
        ml.model(address)


def test_a_pickled_model_carries_its_neighbours_to_a_computer_without_them(tmp_path):
    pickled = pickle.dumps(ml.model(write_model(tmp_path / "gone", gain=2)))
    shutil.rmtree(tmp_path / "gone")
    program = (
        "import pickle, sys, motorlearn as ml; model = pickle.load(sys.stdin.buffer); "
        f"print(ml.simulate(model, {STEP}, parameters={NOISELESS}).response.values.max())"
    )
    done = subprocess.run([sys.executable, "-c", program], input=pickled, capture_output=True)
    assert float(done.stdout) == pytest.approx(2)


def test_a_folder_of_neighbours_needs_no_init_file(tmp_path):
    address = write_model(tmp_path)
    (tmp_path / "lab" / "__init__.py").unlink()
    assert second_response(address) == pytest.approx(1)


def test_a_file_named_after_a_library_still_imports_that_library(tmp_path):
    write_model(tmp_path)
    (tmp_path / "scipy.py").write_text("import scipy.special" + MODEL)
    assert second_response(tmp_path / "scipy.py") == pytest.approx(1)


def test_a_file_of_several_models_asks_for_one(tmp_path):
    write_model(tmp_path)
    (tmp_path / "mine.py").write_text(MODEL + "class Other(Mine): ...")
    with pytest.raises(ml.InputError, match="holds the models Mine and Other"):
        ml.model(tmp_path / "mine.py")


def test_a_subclass_of_a_files_model_is_not_pickled_as_its_base(tmp_path):
    cloudpickle = pytest.importorskip("cloudpickle")  # What Dask sends a notebook's classes with.

    class Variant(type(ml.model(write_model(tmp_path)))): ...

    assert pickle.loads(cloudpickle.dumps(Variant())).name == "Variant"


def test_cached_numba_functions_and_own_settings_survive_an_edit_and_a_journey(tmp_path):
    (tmp_path / "kernels.py").write_text(
        "import dataclasses, numba\n"
        "@dataclasses.dataclass(frozen=True)\nclass Gain: ...\n"
        "@numba.njit(cache=True)\ndef twice(x): return 2 * x"
    )
    source = (
        "import motorlearn as ml\nfrom kernels import Gain, twice\n"
        "class Mine(ml.SingleRate):\n    gain: Gain = Gain()\n    size: float = twice({})"
    )

    def python(program, **options):
        environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache")}
        command = [sys.executable, "-c", program]
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, **options
        )
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout

    send = "import pickle, sys, motorlearn as m; pickle.dump(m.model('mine.py'), sys.stdout.buffer)"
    for size in (1.0, 2.0):
        (tmp_path / "mine.py").write_text(source.format(size))
        pickled = python(send)
    assert not list(tmp_path.glob("__pycache__/*.nbi"))  # The user's own scripts would load these.
    for file in tmp_path.glob("*.py"):
        file.unlink()
    receive = "import pickle, sys; print(pickle.load(sys.stdin.buffer).size)"
    assert float(python(receive, input=pickled)) == 4


def test_any_kind_of_setting_has_a_label():
    class Weighted(ml.SingleRate):
        weights: np.ndarray = np.ones((2, 2))
        rule: object = abs

    assert Weighted().label == Weighted(weights=np.ones((2, 2))).label == "Weighted"
    changed = Weighted(weights=np.eye(2), rule=round)
    assert changed.label == "Weighted (weights=[[1. 0.] [0. 1.]], rule=round)"


@pytest.mark.filterwarnings("ignore:Field name")
def test_a_setting_that_a_property_would_hide_is_refused():
    with pytest.raises(ml.InputError, match="the setting 'label' has the name of a method"):

        class Labelled(ml.SingleRate):
            label: str = "mine"


@pytest.mark.parametrize("address", ["mine.py", "mine.py:Mine"])
def test_a_study_finds_the_model_beside_itself(tmp_path, address):
    write_model(tmp_path, gain=2)
    (tmp_path / "study.toml").write_text(
        f'model = "{address}"\ntrials = "last"\nruns = 1\ngrid = {{ rate = [0.1, 0.2] }}\n'
        "set = { motor_noise = 0, state_noise = 0 }\n"
        "protocol = { blocks = [{ trials = 2, perturbation = 10 }] }"
    )
    assert ml.sweep(tmp_path / "study.toml").response.values == pytest.approx([2, 4])
