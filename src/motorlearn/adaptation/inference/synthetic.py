"""Synthetic experiments: people drawn about typical parameters, each with noise of their own.

People are normal on the unbounded scale, as pooling assumes, so they obey every range and order.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from motorlearn.adaptation.compiler.steps import noise_sources, simulation_loop
from motorlearn.adaptation.inference.design import Design
from motorlearn.adaptation.inference.pilot import Pilot, Spread
from motorlearn.adaptation.likelihood.coordinates import CONDITION, Axis, Coordinates
from motorlearn.adaptation.likelihood.kalman import idle_parameters
from motorlearn.adaptation.model import TrialModel
from motorlearn.adaptation.parameters import scaled_to_responses
from motorlearn.adaptation.protocol import TrialProtocol
from motorlearn.adaptation.trials import Trials, numeric_columns
from motorlearn.core.arrays import Floats
from motorlearn.core.errors import InputError
from motorlearn.core.parameters import Parameter, parameter_sets
from motorlearn.core.space import Space

GROUPS = ("control", "treated")
_GROUP_COLUMN = "simulated group"
ASSUMED_SPREAD = 0.5
"""The standard deviation between people, in logits, unless the user or a pilot gives one."""

# Noise and bias have wide ranges, on which the same spread in logits would be far too much. These
# shares of it, and that of a change between conditions, are judgements.
_SHARE_OF_SPREAD = {"bias": 0.2, "motor_noise": 0.2, "state_noise": 0.3}
_SHARE_OF_SPREAD |= {"report_noise": 0.2, "explicit_noise": 0.3}
_SHARE_FOR_A_CHANGE = 0.5
_MARGIN = 1e-5
"""A typical value on a bound is moved this far into the cube, so that its logit is finite."""
_DIVERGED = 1e12


@dataclass(frozen=True, eq=False)
class Population:
    """Where an experiment's people come from.

    Attributes:
        model: The model that they follow.
        blank: The experiment's table, with no responses yet.
        design: Its groups or conditions.
        coordinates: The parameters in which people differ.
        centres: Each group's typical person on the unbounded scale, as (group, axis).
        spreads: The standard deviation between each group's people on that scale, likewise.
    """

    model: TrialModel
    blank: Trials
    design: Design
    coordinates: Coordinates
    centres: Floats
    spreads: Spread

    @classmethod
    def of(
        cls,
        model: TrialModel,
        protocol: TrialProtocol,
        *,
        participants: int,
        pilot: Pilot,
        spread: float | None,
        effect: Mapping[str, float],
        by: str | None,
    ) -> "Population":
        """Plan an experiment.

        Args:
            model: The model that its people follow.
            protocol: What happens to each of them.
            participants: How many there are in all.
            pilot: What is known of people. The model's defaults fill in for the rest.
            spread: The standard deviation between people, in logits, if not the pilot's.
            effect: What is added to some parameters. It may be empty.
            by: The protocol's column whose later conditions have the effect. If None, the second
                half of the people have it.
        """
        schedule = protocol.table()
        size = schedule["perturbation"].abs().max()
        if not size:
            raise InputError("The protocol has no perturbation, so nothing would be learned.")
        space = scaled_to_responses(Space.of(model.parameters), model.parameters, size)
        in_two_groups = bool(effect) and by is None
        blank = blank_experiment(schedule, participants, in_two_groups=in_two_groups)
        if in_two_groups:
            design = Design.of(blank, space, _GROUP_COLUMN, differ=())
        else:
            design = Design.of(blank, space, by, differ=list(effect))

        idle = idle_parameters(model.equations_for(schedule), space)
        if held := set(effect) & set(space.fixed):
            raise InputError(f"A fit holds {min(held)} fixed, so it can find no effect in it.")
        if unused := set(effect) & set(idle):
            raise InputError(f"{min(unused)} has no effect in this protocol.")
        control = {p.name: pilot.typical.get(p.name, p.default) for p in space.declared}
        treated = control | {name: control[name] + change for name, change in effect.items()}
        for values in (control, treated):
            parameter_sets(model.parameters, values)  # It refuses values that mean nothing.
        declared = space.declared
        if spread is None:
            declared = tuple(_as_in_pilot(p, pilot, treated[p.name]) for p in declared)
        fixed = idle | {name: control[name] for name in space.fixed}
        coordinates = Coordinates(
            Space(declared, fixed), design.differ, len(design.condition_names)
        )
        centres = _centres(coordinates, design, control, treated)
        spreads = _spreads(coordinates, design, pilot, spread)
        return cls(model, blank, design, coordinates, centres, spreads)

    def draw(self, random: np.random.Generator) -> tuple[Trials, Floats]:
        """Return an experiment's data, and everyone's true values as (person, axis)."""
        coordinates = self.coordinates
        centres = self.centres[self.design.groups]
        deviations = random.standard_normal(centres.shape)
        people = centres + self.spreads.draw(random.spawn(1)[0])[self.design.groups] * deviations
        cube = coordinates.unbounded_to_cube(people)

        equations = self.model.equations_for(self.blank.table)
        equations = equations.given(coordinates.parameter_expressions())
        table = self.blank.table.assign(**{CONDITION: self.design.conditions})
        schedule = numeric_columns(table, equations.columns)
        noise = random.standard_normal((len(schedule), len(noise_sources(equations))))
        loop = simulation_loop(equations, coordinates.variables, with_states=False)
        outputs = loop([schedule, noise], self.blank.stretches, cube[:, None]).outputs
        responses, _errors, *reports = outputs.squeeze(axis=-1).T
        if not (np.abs(responses) < _DIVERGED).all():
            raise InputError(
                f"{self.model.name} diverges for some people. Change `typical` or `spread`."
            )
        table = self.blank.table.assign(**dict(zip(equations.reports, reports, strict=True)))
        return Trials(table.assign(response=responses)), coordinates.cube_to_values(cube)


def blank_experiment(schedule: pd.DataFrame, participants: int, *, in_two_groups: bool) -> Trials:
    """Return the schedule once for each participant, with every response missing."""
    table = pd.concat([schedule] * participants, ignore_index=True)
    person = np.arange(participants).repeat(len(schedule))
    names = pd.Index(np.arange(1, participants + 1).astype(str))
    table["participant"] = pd.Categorical.from_codes(person, names)
    if in_two_groups:
        table[_GROUP_COLUMN] = np.take(GROUPS, len(GROUPS) * person // participants)
    return Trials(table.assign(response=np.nan))


def _centres(
    coordinates: Coordinates,
    design: Design,
    control: Mapping[str, float],
    treated: Mapping[str, float],
) -> Floats:
    """Return each group's typical person. All but the first group or condition are treated."""
    values = np.empty((design.group_count, len(coordinates.axes)))
    for group in range(design.group_count):
        for index, axis in enumerate(coordinates.axes):
            is_control = group == 0 and axis.condition in (None, 0)
            values[group, index] = (control if is_control else treated)[axis.parameter.name]
    cube = coordinates.values_to_cube(values).clip(_MARGIN, 1 - _MARGIN)
    return coordinates.cube_to_unbounded(cube)


def _as_in_pilot(parameter: Parameter, pilot: Pilot, treated: float) -> Parameter:
    """Give a parameter the range that the pilot's logits refer to, unless the effect leaves it."""
    low, high = pilot.ranges.get(parameter.name, parameter.range)
    return replace(parameter, range=(low, high)) if low < treated < high else parameter


def _spreads(coordinates: Coordinates, design: Design, pilot: Pilot, given: float | None) -> Spread:
    """Return the spread that was given, or else the pilot's, or else an assumed one."""

    def of_axis(group: int, axis: Axis) -> tuple[float, float, float]:
        if given is None and (known := pilot.spread(group, axis)):
            return known
        spread = ASSUMED_SPREAD if given is None else given
        spread *= _SHARE_OF_SPREAD.get(axis.parameter.name, 1)
        spread *= _SHARE_FOR_A_CHANGE if axis.condition else 1
        return (spread, spread, spread)

    groups = range(design.group_count)
    quantiles = [[of_axis(group, axis) for axis in coordinates.axes] for group in groups]
    median, lower, upper = np.moveaxis(np.array(quantiles, dtype=float), -1, 0)
    return Spread(median, lower, upper, pilot.level)
