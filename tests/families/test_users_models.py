"""A user's model is checked, named and found like a built-in one, in every family."""

import pickle
import shutil
import subprocess
import sys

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


@pytest.mark.parametrize("address", ["mine.py", "mine.py:Mine"])
def test_a_study_finds_the_model_beside_itself(tmp_path, address):
    write_model(tmp_path, gain=2)
    (tmp_path / "study.toml").write_text(
        f'model = "{address}"\ntrials = "last"\nruns = 1\ngrid = {{ rate = [0.1, 0.2] }}\n'
        "set = { motor_noise = 0, state_noise = 0 }\n"
        "protocol = { blocks = [{ trials = 2, perturbation = 10 }] }"
    )
    assert ml.sweep(tmp_path / "study.toml").response.values == pytest.approx([2, 4])
