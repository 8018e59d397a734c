from dataclasses import dataclass, field

import numpy as np
import pandas as pd

import motorlearn as ml
from motorlearn.analysis.family import Recognition
from motorlearn.io.protocols import ProtocolReader
from motorlearn.io.tables import read_table
from motorlearn.report import style

PROTOCOLS = ProtocolReader(ml.Protocol)


@dataclass(frozen=True)
class Reactions(ml.Data):
    family = "toy"
    protocol = ml.Protocol()
    table: pd.DataFrame
    inputs: dict = field(default_factory=dict)


class Practice(ml.Model):
    """The power law of practice."""

    name = "practice"
    family = "toy"
    parameters = (ml.Parameter("exponent", 0.2, (0, 1)),)

    def simulate(self, protocol, sets, runs, seed, *, trajectories):
        raise NotImplementedError


def recognise(source, options):
    return Recognition.YES if "latency" in source.column_names else Recognition.NO


def read(sources, options):
    table = read_table(sources[0])
    return Reactions(table[table["latency"] <= options["slowest"]])


def inspect(data, options):
    finding = f"{len(data.table)} reactions."
    return ml.Inspection(
        kind="toy.inspect", title="", finding=finding, tables={"trials": data.table}
    )


def fit(data, model, space, options):
    trials = data.table.iloc[options["warm_up"] :]
    slope, _ = np.polyfit(np.log(trials["trial"]), np.log(trials["latency"]), 1)
    parameters = pd.DataFrame({"parameter": ["exponent"], "estimate": [-slope]})
    return ml.Fit(
        kind="toy.fit",
        title="Practice",
        finding=f"The exponent is {-slope:.2f}.",
        tables={"parameters": parameters, "trials": trials},
        cautions=("The first trials are often slow; see `warm_up`.",),
    )


def draw(result):
    figure, [panel] = style.panels()
    panel.plot(result.trials["trial"], result.trials["latency"])
    yield style.ReportFigure("practice", "Latency by trial.", figure)
