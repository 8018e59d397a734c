"""Models can be compared only on the outputs that all of them predict."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

from motorlearn.adaptation.inference.scoring import Contender
from motorlearn.adaptation.likelihood.interface import Likelihood
from motorlearn.adaptation.model import TrialModel
from motorlearn.adaptation.standalone import StandaloneModel, reports_of
from motorlearn.adaptation.trials import Trials
from motorlearn.core.words import listed

_AnyModel: TypeAlias = TrialModel | StandaloneModel


class _WithoutReports(NamedTuple):
    model: TrialModel

    @property
    def label(self) -> str:
        return self.model.label

    def likelihood(self, data: Trials) -> Likelihood:
        return self.model.likelihood(data, with_reports=False)


def common_reports(models: Sequence[_AnyModel], data: Trials) -> tuple[str, ...]:
    """Return the models' reports if all have the same, and otherwise none."""
    each = {reports_of(model, data.table) for model in models}
    return each.pop() if len(each) == 1 else ()


def on_common_outputs(
    models: Sequence[_AnyModel], data: Trials
) -> list[Contender | StandaloneModel]:
    """Return the models, with any that predicts more than the others confined to the responses."""
    confined = {model.label: _WithoutReports(model) for model in _confined(models, data)}
    return [confined.get(model.label, model) for model in models]


def on_unscored_reports(models: Sequence[_AnyModel], data: Trials) -> Iterator[str]:
    """Yield a caution if any model had to do without its reports."""
    if confined := _confined(models, data):
        yield (
            f"Not every model predicts the reports of {listed([one.label for one in confined])}, "
            "so all were fitted and scored on the responses alone. `fit` uses the reports."
        )


def _confined(models: Sequence[_AnyModel], data: Trials) -> list[TrialModel]:
    common = common_reports(models, data)
    traced = [model for model in models if isinstance(model, TrialModel)]
    return [model for model in traced if reports_of(model, data.table) != common]
