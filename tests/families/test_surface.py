"""What users see of options and results: help, messages, types and copies."""

import inspect
import pickle
import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import typer
from typer.testing import CliRunner

import motorlearn as ml
from motorlearn.api import keywords
from motorlearn.api.families import options_of
from motorlearn.cli import app
from motorlearn.cli.spelling import in_shell_spelling
from motorlearn.cli.values import model_and_values, ranges
from motorlearn.core.progress import progress
from motorlearn.io.results import write_result

SOURCE = Path(ml.__file__).parent
VERBS = ["read", "fit", "compare", "simulate", "recover"]


@pytest.fixture(scope="module")
def runs():
    return ml.simulate("single-rate", runs=2)


@pytest.mark.parametrize("verb", VERBS)
def test_every_option_is_in_the_signature_the_help_the_shell_and_the_editors_types(verb):
    function = getattr(ml, verb)
    help_text = " ".join(function.__doc__.split())
    command = typer.main.get_command(app).commands["inspect" if verb == "read" else verb]
    flags = {parameter.name: parameter for parameter in command.params}
    for option in options_of(verb):
        assert option.name in inspect.signature(function).parameters
        assert option.meaning in help_text
        assert option.name == "executor" or option.meaning in flags[option.name].help
    for_editors = getattr(keywords, f"{verb.title()}Options").__annotations__
    assert set(for_editors) == {option.name for option in options_of(verb)}


def test_help_has_the_options_of_both_families():
    assert {"by", "pool", "differ", "hold_out"} <= set(inspect.signature(ml.fit).parameters)
    assert {"baseline", "cursor_map"} <= set(inspect.signature(ml.read).parameters)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"hold_out": 1}, "`hold_out` does not apply to tables of trials"),
        ({"baseline": "1:20"}, "`baseline` says how to read the data"),
        ({"polo": True}, "Did you mean 'pool'"),
        ({"pool": "no"}, "`pool` must be True or False"),
        ({"differ": "rate_fast"}, "`differ` needs `by`"),
    ],
)
def test_a_message_in_python_names_the_keyword(runs, options, message):
    with pytest.raises(ml.InputError, match=message):
        ml.fit(runs, **options)


def test_no_text_outside_the_command_line_spells_a_flag():
    # Comments and docstrings speak of `--help`, and of the flag that `negatable` makes.
    allowed = {"--help", "--no-pool"}
    for path in SOURCE.rglob("*.py"):
        if path.parent.name != "cli":
            flags = re.findall(r"(?<![-\w])--[a-z][a-z-]+", path.read_text(encoding="utf-8"))
            assert set(flags) <= allowed, path


@pytest.mark.parametrize(
    ("in_python", "in_shell"),
    [
        ("Leave out `hold_out`.", "Leave out --hold-out."),
        ("Use `sign='same'`", "Use --sign same"),
        ("`codes='360=clamp,empty=0'`", "--codes 360=clamp,empty=0"),
        ("`response='ha *'`", '--response "ha *"'),
        ("`keep_wild=True` or `pool=False`", "--keep-wild or --no-pool"),
        ("Give another `folder`.", "Give another --out."),
        ("See `recover` and `update`.", "See `recover` and `update`."),
    ],
)
def test_the_shell_names_the_flag(in_python, in_shell):
    assert in_shell_spelling(in_python) == in_shell


def test_results_keep_their_type_when_saved_or_pickled(runs, tmp_path):
    fit = ml.fit(runs, "single-rate")
    assert (type(runs), type(fit)) == (ml.Simulation, ml.Fit)
    assert type(ml.load(ml.save(fit, tmp_path / "fit").parent)) is ml.Fit
    assert pickle.loads(pickle.dumps(fit)).parameters.equals(fit.parameters)


def test_changing_what_a_result_handed_out_does_not_change_it(runs):
    before = pickle.dumps(ml.simulate("single-rate", runs=2))
    for table in (runs.schedule, runs.tables["schedule"], runs.data):
        table.loc[0, "perturbation"] = 99
        table["extra"] = 1
    runs.tables.clear()
    runs.record["settings"]["runs"] = 99
    arrays = runs.arrays
    arrays["response"] = arrays["response"] * 0
    arrays.attrs["extra"] = 1
    for array in (runs.response, runs.arrays["response"]):
        with pytest.raises(ValueError, match="Assignment destination"):
            array[0] = 0

    untouched = pickle.loads(before)
    assert runs.schedule.equals(untouched.schedule)
    assert runs.data.equals(untouched.data)
    assert runs.arrays.identical(untouched.arrays)
    assert runs.record == untouched.record


@pytest.mark.parametrize("name", ["schedule", "finding", "anything"])
def test_nothing_can_be_assigned_to_a_result(runs, name):
    with pytest.raises(AttributeError, match="never changes"):
        setattr(runs, name, 1)


@pytest.mark.parametrize("model", ["single-rate", "pierella", "adp"])
def test_a_simulation_declares_its_tables(model):
    assert ml.simulate(model).tables.keys() <= ml.Simulation.__annotations__.keys()


def test_none_means_not_given_whichever_family_has_the_option(runs):
    data = ml.read(runs.data, cursor_map=None, screen=None)
    assert ml.read(data, baseline=None) is data
    assert ml.simulate("single-rate", runs=2, interface=None).record == runs.record
    with pytest.raises(ml.InputError, match="Did you mean 'pool'"):
        ml.fit(data, polo=None)


@pytest.mark.parametrize("collection", [set, np.array, pd.Index, pd.array])
def test_names_may_come_in_any_collection(runs, collection):
    inspection = ml.inspect(ml.read(runs, exclude=collection(["run 1"])))
    assert list(inspection.participants["participant"]) == ["run 2"]
    assert inspection.record["settings"]["reading"] == {"exclude": ["run 1"]}


def test_values_that_come_as_a_series_are_recorded(runs):
    fit = ml.fit(runs, "single-rate", fix=pd.Series({"rate": 0.1}))
    assert fit.record["settings"]["fix"] == {"rate": 0.1}


def test_a_repeated_flag_adds_its_names(tmp_path):
    ml.simulate("single-rate", runs=4).data.to_csv(tmp_path / "runs.csv", index=False)
    flags = ["--exclude", "run 1,run 2", "--exclude", "run 3"]
    done = CliRunner().invoke(app, ["inspect", str(tmp_path / "runs.csv"), *flags])
    assert done.stdout.startswith("1 participant ")


def test_the_shell_refuses_two_bounds_of_one_parameter():
    with pytest.raises(ml.InputError, match="names rate twice"):
        ranges(["rate=0:1", "rate=0:0.5"])


def test_the_shell_gives_a_model_a_setting_that_has_no_default(tmp_path):
    (tmp_path / "leaky.py").write_text("import motorlearn as m\nclass M(m.TwoRate): leak: float")
    model, values = model_and_values(str(tmp_path / "leaky.py"), ["leak=0.5", "bias=1"])
    assert (model.leak, values) == (0.5, {"bias": 1})


def test_a_familys_other_result_is_not_taken_for_a_papers(tmp_path):
    write_result(ml.Result(kind="toy.survey", title="", finding=""), tmp_path / "result.nc")
    assert type(ml.load(tmp_path)) is ml.Result


def test_a_notebook_gets_a_plain_line_of_progress_that_is_then_erased(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "ipykernel", None)
    monkeypatch.setattr("motorlearn.core.progress._SECONDS_TO_SHOW", 0)
    with progress("Fitting", 4) as advance:
        for _ in range(4):
            advance(1)
    written = capsys.readouterr().err
    assert "Fitting: 50%" in written
    assert not {"\x1b", "\n"} & set(written)  # Notebooks cannot move the cursor up.
    line = ""
    for text in written.split("\r"):
        line = text + line[len(text) :]
    assert line.isspace()


def test_data_and_protocols_are_of_exported_classes(runs):
    assert isinstance(ml.read(runs), ml.Trials)
    kinds = {"two-rate": ml.TrialProtocol, "hml": ml.GameProtocol, "adp": ml.ReachingProtocol}
    for model, kind in kinds.items():
        assert type(ml.protocol(model)) is kind
    own = ml.TrialProtocol(blocks=[{"trials": 7, "perturbation": 5}])
    assert np.shape(ml.simulate("two-rate", own).response) == (1, 1, 7)


@pytest.mark.parametrize("name", ml.__all__)
def test_every_public_name_is_documented(name):
    public = getattr(ml, name)
    assert public.__doc__
    if inspect.isfunction(public):
        assert all(part in public.__doc__ for part in ("Args:", "Returns:", "Example:"))
