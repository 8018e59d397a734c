"""Inspect, measure, fit, compare, simulate and recover, for every family."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar, Unpack

from motorlearn.analysis.options import MAX_RUNS
from motorlearn.api import catalogue
from motorlearn.api.catalogue import ModelLike
from motorlearn.api.families import checked_options, family_named, fitting_family, options_of
from motorlearn.api.handover import Handed, handed_to, later_doubts, unapplied_options
from motorlearn.api.keywords import (
    CompareOptions,
    FitOptions,
    MeasureOptions,
    RecoverOptions,
    SimulateOptions,
)
from motorlearn.api.reading import DataLike, marked_as_synthetic, read
from motorlearn.core.formulas import columns_in
from motorlearn.core.model import Data, Model, Protocol
from motorlearn.core.options import declarations, documented, for_the_record
from motorlearn.core.parallel import running
from motorlearn.core.parameters import parameter_sets
from motorlearn.core.parsing import check_count
from motorlearn.core.questions import as_cautions, require_answers
from motorlearn.core.record import recorded
from motorlearn.core.result import Result
from motorlearn.core.results import Comparison, Fit, Inspection, Measurement, Recovery, Simulation
from motorlearn.core.space import Space
from motorlearn.io.files import before_each_read, fingerprint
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
    call = _Call(data.family, "inspect", {})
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
        recordings, the measures of their `trials`.

    Example:
        ```python
        data = ml.read(ml.simulate("two-rate", runs=8))
        ml.measure(data, bin=4, level=0.95).tests
        ```
    """
    data = read(data)
    call = _Call(data.family, "measure", options)
    call.ask(data, [])
    result: Measurement = call.run(data)
    result = replace(result, cautions=(*unapplied_options(data), *result.cautions))
    return recorded(result, **call.origin(data), **call.settings)


@documented(options_of("fit"))
def fit(data: DataLike, model: ModelLike | None = None, **options: Unpack[FitOptions]) -> Fit:
    """Estimate a model's parameters, with intervals.

    Args:
        data: What `read` returns, or anything that it takes.
        model: A model or its name. By default `two-rate` for tables of trials and for raw reaches,
            which are measured first, and `hml` for cursor recordings.

    Returns:
        The estimates, in `parameters`, with the model's predictions and what the data cannot tell.

    Example:
        ```python
        data = ml.read(ml.simulate("single-rate", runs=6))
        fit = ml.fit(data, "single-rate", bound={"retention": (0.5, 1)}, seed=1)
        fit.parameters
        ```
    """
    data = read(data)
    [learner] = _models_for(
        data, [model or fitting_family(family_named(data.family)).default_model]
    )
    call = _Call(learner.family, "fit", options)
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
        models: Models or their names. By default the built-in ones for the kind of data.

    Returns:
        The contenders' `ranking`, with how far each is behind the best, and everyone's `scores`.

    Example:
        ```python
        data = ml.read(ml.simulate("two-rate", runs=4))
        ml.compare(data, ["single-rate", "two-rate"]).ranking
        ```
    """
    data = read(data)
    family = fitting_family(family_named(data.family))
    learners = _models_for(data, models or family.compared or list(family.models))
    call = _Call(learners[0].family, "compare", options)
    handed = handed_to(learners[0].family, data)
    data = handed.data
    call.ask(data, learners)
    result: Comparison = handed.explained(call.run(data, learners))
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
    call = _Call(learner.family, "simulate", options)
    handed = _data_of(protocol, learner)
    like = handed.data if handed else None
    plan = call.protocol(learner, like or protocol)
    sets = parameter_sets(learner.parameters, options.get("parameters"))
    check_count("`runs`", call.options["runs"], 1, MAX_RUNS // len(sets))
    result = marked_as_synthetic(call.run(learner, plan, sets))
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
    learners = catalogue.models_of_one_family(models)
    call = _Call(learners[0].family, "recover", options)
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


class _Call:
    """One call of a family's verb, with its options checked."""

    def __init__(self, family: str, verb: str, given: Mapping[str, object]) -> None:
        self.family = family_named(family)
        self.options = checked_options(self.family, verb, given)
        self._verb = self.family.verbs[verb]
        self._files_read: list[Path] = []

    @property
    def settings(self) -> dict[str, Any]:
        """The options that belong in the result's record."""
        return for_the_record(self._verb.options, self.options)

    def protocol(self, model: Model, source: Any) -> Protocol:
        """Return the protocol that a user named, or that some data were gathered in."""
        if isinstance(source, Data):
            catalogue.models_of_one_family(model, source.family)
            source = source.protocol
        changing = declarations(self.family.protocol_options)
        changes = {name: value for name, value in self.options.items() if name in changing}
        with before_each_read(self._files_read.append):
            return catalogue.protocol(model, source, **changes)

    def ask(self, data: Data, models: Sequence[Model]) -> None:
        """Stop if the data leave open something that could change what these models find."""
        columns = [self.options["by"]] if "by" in self.options else []
        columns += columns_in(self.options.get("formula"))
        require_answers(data.questions(models, columns))

    def run(self, *arguments: object) -> Any:
        """Hand the work to the family."""
        function = self._verb.run()
        with (
            running(self.options.get("workers"), self.options.get("executor")),
            before_each_read(self._files_read.append),
        ):
            return function(*arguments, self.options)

    def origin(self, source: object) -> dict[str, Any]:
        """Return what a record should say of the data, and of any file that an option named."""
        inputs = fingerprint(*self._files_read)
        if not isinstance(source, Data):
            return {"inputs": inputs}
        others = {f"{name} (2)" if name in source.inputs else name: inputs[name] for name in inputs}
        return {"inputs": {**source.inputs, **others}, "reading": source.read_with}


def _models_for(data: Data, names: Sequence[ModelLike]) -> list[Model]:
    """Return models of the data's own family, or of the one that takes them once measured."""
    models = catalogue.models_of_one_family(names)
    handover = family_named(data.family).handover
    if handover and handover.family == models[0].family:
        return models
    return catalogue.models_of_one_family(models, data.family)


def _data_of(protocol: object, model: Model) -> Handed | None:
    """Return the data that were given in place of a protocol, if any."""
    return handed_to(model.family, read(protocol)) if isinstance(protocol, Result | Data) else None


def _with_questions(result: AnyResult, data: Data, models: Sequence[Model] = ()) -> AnyResult:
    """Put any open questions first among the cautions, for a verb that does not stop for them."""
    return replace(result, cautions=(*as_cautions(data.questions(models)), *result.cautions))
