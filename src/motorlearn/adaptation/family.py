"""What the family of trial-by-trial models offers."""

from typing import Any

from motorlearn import adaptation
from motorlearn.adaptation.options import (
    CompareOptions,
    FitOptions,
    MeasureOptions,
    ReadOptions,
    RecoverOptions,
)
from motorlearn.analysis.family import Family, Reader, Verb
from motorlearn.analysis.options import NoOptions, SimulateOptions

ADAPTATION: "Family[adaptation.Trials, Any, adaptation.TrialProtocol]" = Family(
    name="adaptation",
    subject="tables of trials",
    models={
        "two-rate": lambda: adaptation.TwoRate,
        "single-rate": lambda: adaptation.SingleRate,
        "generalisation": lambda: adaptation.Generalisation,
        "explicit-implicit": lambda: adaptation.ExplicitImplicit,
        "relevance": lambda: adaptation.Relevance,
        "pea": lambda: adaptation.PEA,
        "premo": lambda: adaptation.PReMo,
        "piece": lambda: adaptation.PIECE,
        "coin": lambda: adaptation.COIN,
    },
    compared=("single-rate", "two-rate"),
    protocols=lambda: adaptation.PROTOCOLS,
    reader=Reader(
        ReadOptions,
        lambda: adaptation.recognise,
        lambda: adaptation.read_trials,
        lambda: adaptation.mark_synthetic,
    ),
    inspect=Verb(NoOptions, lambda: adaptation.inspect, lambda: adaptation.draw_inspection),
    measure=Verb(MeasureOptions, lambda: adaptation.measure, lambda: adaptation.draw_measurement),
    fit=Verb(FitOptions, lambda: adaptation.fit, lambda: adaptation.draw_fit),
    compare=Verb(CompareOptions, lambda: adaptation.compare, lambda: adaptation.draw_comparison),
    simulate=Verb(SimulateOptions, lambda: adaptation.simulate, lambda: adaptation.draw_simulation),
    recover=Verb(RecoverOptions, lambda: adaptation.recover, lambda: adaptation.draw_recovery),
    other_figures={
        "coin.fit": lambda: adaptation.draw_coin_fit,
        "coin.simulate": lambda: adaptation.draw_coin_simulation,
    },
)
