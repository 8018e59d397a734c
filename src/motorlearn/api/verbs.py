"""Inspect, fit, compare, simulate and recover, for every family."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from typing import Any, cast

from threadpoolctl import threadpool_limits

from motorlearn.api import catalogue
from motorlearn.api.reading import DataLike, read
from motorlearn.core.errors import InputError
from motorlearn.core.model import Data, Family, Model
from motorlearn.core.options import check_count, check_flags
from motorlearn.core.parallel import check_executor, using_workers
from motorlearn.core.parameters import Values, parameter_sets
from motorlearn.core.record import recorded
from motorlearn.core.result import Result
from motorlearn.core.seeds import stream
from motorlearn.core.settings import Settings
from motorlearn.core.space import Space

MAX_RUNS = 1_000_000
MAX_PARTICIPANTS = 10_000


def inspect(data: DataLike, **options: Any) -> Result:
    """Say what was read, how it was understood, and what looks wrong."""
    data = read(data)
    return recorded(_run(data.family, "inspect", data, **options), **_origin(data), **options)


def fit(
    data: DataLike,
    model: Model | str | None = None,
    *,
    fix: Mapping[str, float] | None = None,
    bound: Mapping[str, tuple[float, float]] | None = None,
    seed: int = 0,
    workers: int | None = None,
    executor: Executor | None = None,
    **options: Any,
) -> Result:
    """Estimate a model's parameters, with 90% intervals.

    Args:
        data: What `read` returns, or anything that it takes.
        model: By default `hml` for cursor recordings and `two-rate` for tables of trials.
        fix: Parameters to hold at a value.
        bound: Ranges to search in place of the declared ones.
        seed: The same seed gives the same numbers on any number of workers.
        workers: How many local cores to use. By default all.
        executor: Somewhere else to run the work, such as a Dask client's `get_executor()`.
        **options: The family's own, such as `method`.
    """
    data = read(data)
    [learner] = _models([model or catalogue.DEFAULT_MODEL[data.family]], data.family)
    space = Space.of(learner.parameters, fix, bound)
    result = _infer(data.family, "fit", (data, learner, space), seed, workers, executor, options)
    return recorded(
        result, seed=seed, **_origin(data), model=learner, fix=fix, bound=bound, **options
    )


def compare(
    data: DataLike,
    models: Sequence[Model | str] | None = None,
    *,
    seed: int = 0,
    workers: int | None = None,
    executor: Executor | None = None,
    **options: Any,
) -> Result:
    """Score models and trivial baselines on one footing, in sample and on held-out trials.

    By default it compares the built-in models for the kind of data. See `fit` for the arguments.
    """
    data = read(data)
    learners = _models(models or catalogue.COMPARED_MODELS[data.family], data.family)
    result = _infer(data.family, "compare", (data, learners), seed, workers, executor, options)
    return recorded(result, seed=seed, **_origin(data), models=learners, **options)


def simulate(
    model: Model | str,
    protocol: Any = None,
    *,
    parameters: Values | None = None,
    runs: int = 1,
    trajectories: bool = False,
    seed: int = 0,
    workers: int | None = None,
    **options: Any,
) -> Result:
    """Run a model through a protocol. Arrays have the dimensions (parameter_set, run, trial).

    Args:
        model: A model or its name.
        protocol: A protocol, its TOML file or built-in name, or data whose protocol to replay.
        parameters: Values by name (lists of equal length make a batch), or a fit. A fit also
            brings the model's settings, except those that `model` was given.
        runs: Independent runs. Within a run, every parameter set meets the same noise.
        trajectories: Keep movements within trials. A cursor recording needs them to be fitted.
        seed: The same seed gives the same numbers on any number of workers.
        workers: How many local cores to use. By default all.
        **options: The family's own, such as `joints`.
    """
    learner = catalogue.as_fitted(catalogue.model(model), parameters)
    plan = _protocol(learner, protocol)
    sets = parameter_sets(learner.parameters, parameters)
    check_count("runs", runs, 1, MAX_RUNS // len(sets))
    check_flags(trajectories=trajectories)
    stream(seed)
    with using_workers(workers):
        arguments = (learner, plan, sets, range(runs), seed)
        result = _run(learner.family, "simulate", *arguments, trajectories=trajectories, **options)
    return recorded(
        result,
        seed=seed,
        **_origin(protocol),
        model=learner,
        protocol=plan,
        parameters={name: column.to_numpy() for name, column in sets.items()},
        runs=runs,
        **options,
    )


def recover(
    models: Model | str | Sequence[Model | str],
    protocol: Any = None,
    *,
    participants: int | None = None,
    seed: int = 0,
    workers: int | None = None,
    executor: Executor | None = None,
    **options: Any,
) -> Result:
    """Ask whether an experiment would find the parameters and tell the models apart.

    Synthetic participants are drawn from each model and fitted with all of them. See `simulate`
    for `protocol`, and `fit` for the other arguments.
    """
    learners = _models(models)
    plan = _protocol(learners[0], protocol)
    if participants is not None:
        check_count("participants", participants, 1, MAX_PARTICIPANTS)
        options["participants"] = participants
    family = learners[0].family
    result = _infer(family, "recover", (learners, plan), seed, workers, executor, options)
    return recorded(
        result, seed=seed, **_origin(protocol), models=learners, protocol=plan, **options
    )


def _run(family: Family, verb: str, /, *arguments: Any, **options: Any) -> Result:
    function = catalogue.implementation(family, verb)
    catalogue.check_options(options, catalogue.option_names(function), family)
    result: Result = function(*arguments, **options)
    return result


def _infer(
    family: Family,
    verb: str,
    arguments: tuple[Any, ...],
    seed: int,
    workers: int | None,
    executor: Executor | None,
    options: Mapping[str, Any],
) -> Result:
    stream(seed)
    check_executor(executor)
    catalogue.implementation(family, verb)  # Imported first, so that its BLAS is limited too.
    # Threaded BLAS would compete with our threads, and make sums depend on the number of cores.
    with using_workers(workers), threadpool_limits(1, "blas"):
        return _run(family, verb, *arguments, seed, executor, **options)


def _models(
    names: Model | str | Sequence[Model | str], family: Family | None = None
) -> list[Model]:
    several = isinstance(names, Sequence) and not isinstance(names, str)
    models = [catalogue.model(name) for name in cast(Any, names if several else [names])]
    if not models:
        raise InputError("Name at least one model.")
    family = family or models[0].family
    for model in models:
        if model.family != family:
            raise InputError(
                f"{model.name} is a model of {catalogue.SUBJECTS[model.family]}, "
                f"not of {catalogue.SUBJECTS[family]}. Choose another model."
            )
    return models


def _protocol(model: Model, source: Any) -> Settings:
    if isinstance(source, Result):
        source = read(source)
    if isinstance(source, Data):
        _models(model, source.family)
        source = source.protocol
    return catalogue.protocol(model, source)


def _origin(source: Any) -> dict[str, Any]:
    """Return what a record should say of where data came from."""
    if isinstance(source, Data):
        return {"inputs": source.inputs, "reading": source.read_with}
    return {}
