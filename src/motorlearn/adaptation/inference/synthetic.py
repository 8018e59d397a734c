"""Synthetic experiments: people drawn about typical parameters, each with noise of their own."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from motorlearn.adaptation.compiler.equations import record
from motorlearn.adaptation.compiler.steps import simulation_loop
from motorlearn.adaptation.inference.coordinates import CONDITION, Coordinates, scaled
from motorlearn.adaptation.inference.design import Design
from motorlearn.adaptation.inference.problem import needed
from motorlearn.adaptation.model import TrialModel
from motorlearn.adaptation.protocol import TrialProtocol
from motorlearn.adaptation.trials import Trials, as_matrix
from motorlearn.core.arrays import Floats
from motorlearn.core.errors import InputError
from motorlearn.core.parameters import parameter_sets
from motorlearn.core.space import Space

GROUPS = ("control", "treated")
# Noise and bias have wide ranges, on which the same spread in logits would be far too much.
_SHARE_OF_SPREAD = {"bias": 0.2, "motor_noise": 0.2, "state_noise": 0.3}


@dataclass(frozen=True, eq=False)
class Population:
    """Where an experiment's people come from.

    Attributes:
        blank: The experiment's table, with no responses yet.
        centres: Each group's typical person, on the unbounded scale.
        spreads: The standard deviation between people on each axis of that scale.
    """

    model: TrialModel
    blank: Trials
    design: Design
    coordinates: Coordinates
    centres: Floats
    spreads: Floats

    @classmethod
    def of(
        cls,
        model: TrialModel,
        protocol: TrialProtocol,
        participants: int,
        typical: Mapping[str, Any],
        spread: float,
        by: str | None = None,
        effect: Mapping[str, float] | None = None,
    ) -> "Population":
        """Plan an experiment. `effect` is added in later conditions of `by`, or a second group."""
        schedule, effect = protocol.table(), effect or {}
        if not (size := schedule["perturbation"].abs().max()):
            raise InputError("The protocol has no perturbation, so nothing would be learned.")
        table = pd.concat([schedule] * participants, ignore_index=True)
        person = np.arange(participants).repeat(len(schedule))
        table["participant"] = pd.Categorical.from_codes(
            person, pd.Index(np.arange(1, participants + 1).astype(str))
        )
        space, differ = scaled(Space.of(model.parameters), model.parameters, size), list(effect)
        if effect and by is None:
            by, differ = "simulated group", []
            table[by] = np.take(GROUPS, 2 * person // participants)
        blank = Trials(table.assign(response=np.nan))
        design = Design.of(blank, space, by, differ)
        _, idle = needed(model, schedule, space)
        if unused := set(effect) & set(idle):
            raise InputError(f"{min(unused)} has no effect in this protocol.")
        coordinates = Coordinates(Space(space.declared, idle), differ, len(design.levels))
        first = {p.name: p.default for p in space.declared} | dict(typical)
        levels = [first, first | {name: first[name] + change for name, change in effect.items()}]
        for values in levels:
            parameter_sets(model.parameters, values)
        axes = coordinates.axes
        wanted = [
            [levels[bool(group or axis.condition)][axis.parameter.name] for axis in axes]
            for group in range(design.groups.max() + 1)
        ]
        centres = coordinates.unbounded(
            coordinates.cube_of_values(np.array(wanted)).clip(1e-5, 1 - 1e-5)
        )
        shares = [
            _SHARE_OF_SPREAD.get(a.parameter.name, 1) * (0.5 if a.condition else 1) for a in axes
        ]
        return cls(model, blank, design, coordinates, centres, spread * np.array(shares))

    def draw(self, random: np.random.Generator) -> tuple[Trials, Floats]:
        """Return an experiment's data, and each person's true values axis by axis."""
        centres = self.centres[self.design.groups]
        cube = self.coordinates.cube(centres + self.spreads * random.standard_normal(centres.shape))
        equations = record(self.model).given(self.coordinates.expressions())
        draws = 1 + len(equations.states)
        table = self.blank.table.assign(**{CONDITION: self.design.conditions})
        matrix = as_matrix(table, equations.columns, draws)
        matrix[:, -draws:] = random.standard_normal((len(matrix), draws))
        loop = simulation_loop(equations, with_states=False)
        responses = loop(matrix, self.blank.stretches, cube[:, None])[1][:, 0, 0]
        if not (np.abs(responses) < 1e12).all():
            raise InputError(
                f"{self.model.name} diverges for some people. Change `typical` or `spread`."
            )
        return Trials(self.blank.table.assign(response=responses)), self.coordinates.values(cube)
