"""The verb `sweep`: it finds the model and the protocol that a study names, and has it run."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from itertools import zip_longest
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

from motorlearn.analysis.checks import inherited_cautions
from motorlearn.analysis.options import SweepOptions
from motorlearn.analysis.sweep.designs import rank_designs
from motorlearn.analysis.sweep.files import StudyFiles
from motorlearn.analysis.sweep.plan import Plan
from motorlearn.analysis.sweep.planning import Entrant, make_plan
from motorlearn.analysis.sweep.running import run_pilot, run_plan
from motorlearn.analysis.sweep.study import Study
from motorlearn.analysis.sweep.summary import summarise
from motorlearn.api import catalogue
from motorlearn.api.families import family_named
from motorlearn.api.handover import handed_to
from motorlearn.api.reading import read
from motorlearn.core.errors import InputError
from motorlearn.core.model import Data, Model, Protocol
from motorlearn.core.options import checked, declarations, documented
from motorlearn.core.parallel import running
from motorlearn.core.questions import as_cautions
from motorlearn.core.results import Fit, Sweep
from motorlearn.io.files import FilePath, located
from motorlearn.io.results import load
from motorlearn.io.user_model import split_address


@documented(declarations(SweepOptions).values())
def sweep(study: FilePath | Mapping[str, Any], **options: Unpack[SweepOptions]) -> Sweep:
    """Run a model over a grid, many times in each cell, and average its measures over the runs.

    Args:
        study: A TOML file, or a mapping with the same keys, which may hold models and protocols.

    Returns:
        Each measure as an array over the grid, and the tidy table `sweep`. A grid of training
        designs also gives their `ranking`.

    Example:
        ```python
        study = {"model": "single-rate", "grid": {"rate": [0.05, 0.1, 0.2]}, "runs": 100}
        ml.sweep(study).response
        ```
    """
    options = checked(SweepOptions, options)
    if not isinstance(options.get("partial"), str | PathLike | None):
        raise InputError(f"`partial` must be the name of a folder, not {options['partial']!r:.60}.")
    files = StudyFiles(study)
    keys = files.read_keys()
    if "seed" in options:
        keys["seed"] = options["seed"]
    with running(options.get("workers"), options.get("executor")):
        with files.located():
            plan, cautions = _plan(Study(**keys), files)
            pilot = run_pilot(plan)
        totals = run_plan(plan, pilot, options.get("executor"), keep_in=options.get("partial"))
        ranking = None
        if plan.baseline and plan.protocols[0].ranked_by in totals:
            of_baseline = run_plan(plan.baseline, pilot, options.get("executor"), keep_in=None)
            ranking = rank_designs(plan, totals, of_baseline, options["level"])
    result = summarise(plan, totals, ranking, files.fingerprints(), options["level"])
    return replace(result, cautions=(*cautions, *result.cautions))


def _plan(study: Study, files: StudyFiles) -> tuple[Plan, list[str]]:
    """Return the plan, and cautions on its fits and on what the data that it replays leave open."""
    study.check_size()  # Before any file is read.
    entrants = _entrants(study, files)
    models = catalogue.models_of_one_family([entrant.model for entrant in entrants])
    model = models[0]
    like = None if study.like is None else _data(study.like, model, files)
    protocol = _protocol(study, like, model, files)
    plan = make_plan(study, entrants, protocol, partial(_read_setting, model, files))
    questions = [] if like is None else like.questions(models)
    return plan, [*as_cautions(questions), *inherited_cautions(*(one.fit for one in entrants))]


def _entrants(study: Study, files: StudyFiles) -> list[Entrant]:
    """Pair the keys `model` and `fit`, each of which may be missing, one value or a list."""
    names, fits = (
        list(given) if isinstance(given, list | tuple) else [] if given is None else [given]
        for given in (study.model, study.fit)
    )
    if not names and not fits:
        raise InputError("model: this setting is required, unless there is a fit.")
    if names and fits and len(names) != len(fits):
        raise InputError("give one fit for each model, in the same order.")
    entrants = []
    for name, given in zip_longest(names, fits):
        fit = files.find(given)
        if isinstance(fit, Path):
            fit = load(fit)
        entrants.append(Entrant(catalogue.as_fitted(_model(name, fit, files), fit), fit))
    return entrants


def _model(name: Any, fit: object, files: StudyFiles) -> Model:
    if name is None:
        record = fit.record if isinstance(fit, Fit) else {}
        name = record.get("settings", {}).get("model", {}).get("name")
        if name not in catalogue.built_in_models():
            raise InputError("model: name it, since fit is not the fit of a built-in model.")
    if isinstance(name, str) and ".py" in name:
        file, in_file = split_address(name)
        return catalogue.model(f"{files.find(file)}:{in_file}")
    return catalogue.model(name)


def _protocol(study: Study, like: Data | None, model: Model, files: StudyFiles) -> Protocol:
    """Return the protocol that the keys `protocol` and `like` describe between them."""
    source = study.protocol
    settings = {}
    with located("protocol"):
        if isinstance(source, Mapping):
            for name, value in source.items():
                settings[str(name)] = _read_setting(model, files, name, value)
            source = None
        elif isinstance(source, PathLike) or str(source).casefold().endswith(".toml"):
            source = files.find(source)
    if like is not None:
        if source is not None:
            raise InputError("give either like or a protocol's file, not both.")
        source = like.protocol
    with located("protocol"):
        if source is None and settings:  # They are a whole protocol, not changes to the default.
            return catalogue.protocol(model, settings)
        return catalogue.protocol(model, source, **settings)


def _data(like: object, model: Model, files: StudyFiles) -> Data:
    reading: dict[str, Any] = dict(like) if isinstance(like, Mapping) else {"file": like}
    with located("like"):
        source = files.find(reading.pop("file", None))
        data = handed_to(model.family, read(source, **reading)).data
        if data.family != model.family:
            raise InputError(f"{model.name} is no model of {family_named(data.family).subject}.")
    return data


def _read_setting(model: Model, files: StudyFiles, name: str, value: object) -> object:
    """Read the file that a setting of the protocol names. Any other value is returned as it is."""
    readers = family_named(model.family).protocols().file_settings
    if name not in readers:
        return value
    return readers[name](files.find(value), Path())
