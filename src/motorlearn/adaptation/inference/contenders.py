"""Models can be compared only on the outputs that all of them predict."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from motorlearn.adaptation.inference.scoring import Contender
from motorlearn.adaptation.likelihood.interface import Likelihood
from motorlearn.adaptation.model import TrialModel
from motorlearn.adaptation.trials import Trials
from motorlearn.core.words import listed


class _WithoutReports(NamedTuple):
    model: TrialModel

    @property
    def label(self) -> str:
        return self.model.label

    def likelihood(self, data: Trials) -> Likelihood:
        return self.model.likelihood(data, with_reports=False)


def common_reports(models: Sequence[TrialModel], data: Trials) -> tuple[str, ...]:
    """Return the models' reports if all have the same, and otherwise none."""
    each = {model.equations_for(data.table).reports for model in models}
    return each.pop() if len(each) == 1 else ()


def on_common_outputs(models: Sequence[TrialModel], data: Trials) -> list[Contender]:
    """Return the models, with any that predicts more than the others confined to the responses."""
    confined = _confined(models, data)
    return [_WithoutReports(model) if model in confined else model for model in models]


def on_unscored_reports(models: Sequence[TrialModel], data: Trials) -> Iterator[str]:
    """Yield a caution if any model had to do without its reports."""
    if confined := _confined(models, data):
        yield (
            f"Not every model predicts the reports of {listed([one.label for one in confined])}, "
            "so all were fitted and scored on the responses alone. `fit` uses the reports."
        )


def _confined(models: Sequence[TrialModel], data: Trials) -> list[TrialModel]:
    common = common_reports(models, data)
    return [model for model in models if model.equations_for(data.table).reports != common]
