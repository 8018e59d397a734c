"""Inspect, measure, fit, compare, simulate and recover, for every family."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from os.path import isdir
from typing import TypeVar, Unpack

from motorlearn.analysis.checks import inherited_cautions
from motorlearn.analysis.options import MAX_RUNS, NoOptions
from motorlearn.api import catalogue
from motorlearn.api.call import Call
from motorlearn.api.catalogue import ModelLike
from motorlearn.api.families import family_named, fitting_family, options_of, without_none
from motorlearn.api.handover import Handed, handed_to, later_doubts, unapplied_options
from motorlearn.api.keywords import (
    CompareOptions,
    FitOptions,
    MeasureOptions,
    RecoverOptions,
    SimulateOptions,
)
from motorlearn.api.reading import DataLike, marked_as_synthetic, read
from motorlearn.core.errors import InputError
from motorlearn.core.model import Data, Model
from motorlearn.core.options import declarations, documented
from motorlearn.core.parameters import parameter_sets
from motorlearn.core.parsing import check_count
from motorlearn.core.questions import as_cautions
from motorlearn.core.record import recorded
from motorlearn.core.result import Result
from motorlearn.core.results import Comparison, Fit, Inspection, Measurement, Recovery, Simulation
from motorlearn.core.space import Space
from motorlearn.core.words import listed
from motorlearn.io.protocols import ProtocolLike

AnyResult = TypeVar("AnyResult", bound=Result)


def inspect(data: DataLike) -> Inspection:
    """Say what was read, how it was understood, and what looks wrong.

    Args:
        data: What `read` returns, or anything that it takes.

    Returns:
        A description of the data, with any questions that a fit would stop for. `plot` and `save`
        draw them.

    Example:
        ```python
        print(ml.inspect(ml.simulate("two-rate", runs=4)))
        ```
    """
    data = read(data)
    call = Call(data.family, "inspect", {})
    result: Inspection = _with_questions(call.run(data), data)
    result = replace(result, cautions=(*later_doubts(data), *result.cautions))
    return recorded(result, **call.origin(data))


@documented(options_of("measure"))
def measure(data: DataLike, **options: Unpack[MeasureOptions]) -> Measurement:
    """Find the numbers that need no model.

    Args:
        data: What `read` returns, or anything that it takes.

    Returns:
        For raw reaches, a table of trials with each one's hand angle and times. For a table of
        trials, its `cycles`, each person's `measures`, and their `tests` and `clusters`. For cursor
        recordings, the measures of their `trials`. Raw reaches that come with an option for tables
        of trials, such as `by`, go through both steps.

    Example:
        ```python
        data = ml.read(ml.simulate("two-rate", runs=8))
        ml.measure(data, bin=4, level=0.95).tests
        ```
    """
    data = read(data)
    family = family_named(data.family)
    own = declarations(family.options.get("measure", NoOptions))
    if family.handover and without_none(options, "measure").keys() - own.keys():
        family = family_named(family.handover.family)
    call = Call(family.name, "measure", options)
    handed = handed_to(family.name, data)
    data = handed.data
    call.ask(data, [])
    result: Measurement = handed.explained(call.run(data))
    result = replace(result, cautions=(*unapplied_options(data), *result.cautions))
    if handed.measured:
        result = replace(result, data=handed.measured.table)
    return recorded(result, **call.origin(data), **call.settings)


@documented(options_of("fit"))
def fit(data: DataLike, model: ModelLike | None = None, **options: Unpack[FitOptions]) -> Fit:
    """Estimate a model's parameters, with intervals.

    Args:
        data: What `read` returns, or anything that it takes.
        model: A model or its name. By default `two-rate` for tables of trials, `hml` for cursor
            recordings, and `adp` for reaches in force fields. Other raw reaches are measured first,
            and are then a table of trials.

    Returns:
        The estimates, in `parameters`, with the model's predictions and what the data cannot tell.

    Example:
        ```python
        data = ml.read(ml.simulate("single-rate", runs=6))
        fit = ml.fit(data, "single-rate", bound={"retention": (0.5, 1)}, seed=1)
        fit.parameters
        ```
    """
    data = _read_for(data, [model] if model else None)
    [learner] = _models_for(data, [model or fitting_family(data).default_model])
    call = Call(learner.family, "fit", options)
    handed = handed_to(learner.family, data)
    data = handed.data
    space = Space.of(learner.parameters, options.get("fix"), options.get("bound"))
    call.ask(data, [learner])
    result: Fit = handed.explained(call.run(data, learner, space))
    return recorded(result, **call.origin(data), model=learner, **call.settings)


@documented(options_of("compare"))
def compare(
    data: DataLike, models: Sequence[ModelLike] | None = None, **options: Unpack[CompareOptions]
) -> Comparison:
    """Score models and trivial baselines on one footing, in sample and on held-out trials.

    Args:
        data: What `read` returns, or anything that it takes.
        models: Models or their names. By default the usual ones for the kind of data, and any
            others that these data can speak to.

    Returns:
        The contenders' `ranking`, with how far each is behind the best, and everyone's `scores`.

    Example:
        ```python
        data = ml.read(ml.simulate("two-rate", runs=4))
        ml.compare(data, ["single-rate", "two-rate"]).ranking
        ```
    """
    data = _read_for(data, models)
    family = fitting_family(data)
    learners = _models_for(data, models or family.compared or list(family.models))
    call = Call(learners[0].family, "compare", options)
    handed = handed_to(learners[0].family, data)
    data = handed.data
    further = {} if models else data.further_models()
    learners += map(catalogue.model, further)
    call.ask(data, learners)
    result: Comparison = handed.explained(call.run(data, learners))
    result = replace(result, cautions=(*_why_added(further), *result.cautions))
    return recorded(result, **call.origin(data), models=learners, **call.settings)


@documented(options_of("simulate"))
def simulate(
    model: ModelLike,
    protocol: ProtocolLike | Data | Result | None = None,
    **options: Unpack[SimulateOptions],
) -> Simulation:
    """Run a model through a protocol.

    Args:
        model: A model or its name.
        protocol: A protocol, its TOML file or built-in name, or data whose protocol to replay.

    Returns:
        The model's measures, as arrays with the dimensions (parameter_set, run, trial). `read` and
        `fit` take the result as synthetic data.

    Example:
        ```python
        runs = ml.simulate("single-rate", "gradual", parameters={"rate": [0.02, 0.2]}, runs=50)
        runs.response.mean("run")
        ```
    """
    learner = catalogue.as_fitted(catalogue.model(model), options.get("parameters"))
    call = Call(learner.family, "simulate", options)
    handed = _data_of(protocol, learner)
    like = handed.data if handed else None
    plan = call.protocol(learner, like or protocol)
    sets = parameter_sets(learner.parameters, options.get("parameters"))
    check_count("`runs`", call.options["runs"], 1, MAX_RUNS // len(sets))
    result = marked_as_synthetic(call.run(learner, plan, sets))
    result = replace(
        result, cautions=(*inherited_cautions(options.get("parameters")), *result.cautions)
    )
    if like:  # Nothing is estimated here, but the replayed schedule may be a misread one.
        result = _with_questions(result, like, [learner])
    values = {name: column.to_numpy() for name, column in sets.items()}
    return recorded(
        result,
        **call.origin(protocol),
        model=learner,
        protocol=plan,
        parameters=values,
        **call.settings,
    )


@documented(options_of("recover"))
def recover(
    models: ModelLike | Sequence[ModelLike],
    protocol: ProtocolLike | Data | Result | None = None,
    **options: Unpack[RecoverOptions],
) -> Recovery:
    """Ask whether an experiment would find the parameters and tell the models apart.

    Synthetic participants are drawn from each model, and analysed as `fit` and `compare` would.

    Args:
        models: One or more models, or their names.
        protocol: A protocol, its TOML file or built-in name, or data whose protocol to replay.

    Returns:
        The `accuracy` of each parameter, and the `confusion` between models.

    Example:
        ```python
        ml.recover("single-rate", "gradual", participants=6, experiments=2).accuracy
        ```
    """
    learners = [model.fitted_form() for model in catalogue.models_of_one_family(models)]
    call = Call(learners[0].family, "recover", options)
    if protocol is None and _is_a_fit(options.get("typical")):
        raise InputError(
            "A pilot says who the people are, but not which experiment you plan. Give that too, "
            "as `protocol`."
        )
    handed = _data_of(protocol, learners[0])
    like = handed.data if handed else None
    plan = call.protocol(learners[0], like or protocol)
    if like:
        call.ask(like, learners)
    result: Recovery = call.run(learners, plan)
    if handed:
        result = handed.explained(result)
    return recorded(
        result, **call.origin(protocol), models=learners, protocol=plan, **call.settings
    )


def _read_for(data: DataLike, models: Sequence[ModelLike] | None) -> Data:
    """Read data. Of a simulation with two kinds, take the kind that these models explain."""
    if isinstance(data, Simulation):
        own = data.kind.partition(".")[0]
        family = catalogue.models_of_one_family(models)[0].family if models else own
        reader = family_named(family).reader
        if reader and reader.simulated_table in data.tables:
            return read(data.tables[reader.simulated_table])
        if reader and reader.simulated_table and models:
            raise InputError("This simulation kept no samples. Give it `trajectories=True`.")
    return read(data)


def _models_for(data: Data, names: Sequence[ModelLike]) -> list[Model]:
    """Return models of the data's own family, or of the one that takes them once measured."""
    models = [model.fitted_form() for model in catalogue.models_of_one_family(names)]
    handover = family_named(data.family).handover
    if handover and handover.family == models[0].family:
        return models
    return catalogue.models_of_one_family(models, data.family)


def _why_added(reasons: Mapping[str, str]) -> Iterator[str]:
    for reason in dict.fromkeys(reasons.values()):
        names = [name for name in reasons if reasons[name] == reason]
        yield f"We added {listed(names)} to the usual models, since {reason}."


def _data_of(protocol: object, model: Model) -> Handed | None:
    """Return the data that were given in place of a protocol, if any."""
    return handed_to(model.family, read(protocol)) if isinstance(protocol, Result | Data) else None


def _is_a_fit(typical: object) -> bool:
    return isinstance(typical, Result) or (isinstance(typical, str | PathLike) and isdir(typical))  # noqa: PTH112


def _with_questions(result: AnyResult, data: Data, models: Sequence[Model] = ()) -> AnyResult:
    """Put any open questions first among the cautions, for a verb that does not stop for them."""
    return replace(result, cautions=(*as_cautions(data.questions(models)), *result.cautions))
