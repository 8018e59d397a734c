"""Which model to try, where a fit misses in a way that another model is made for."""

from collections.abc import Iterator

from motorlearn.adaptation.inference.checks import Checked
from motorlearn.adaptation.inference.plan import Plan
from motorlearn.adaptation.inference.views import OVER_TARGETS
from motorlearn.adaptation.suitability import BY_TARGET
from motorlearn.analysis.checks import PASSES
from motorlearn.core.words import listed


def models_to_try(plan: Plan, checks: Checked) -> Iterator[str]:
    """Yield a sentence for the targets, and one for the sizes of error, if they may be why."""
    missed = {view.check for view in checks.views if view.verdict != PASSES}
    if not missed:
        return
    suited = dict(plan.data.further_models())
    reads_targets = "target" in plan.model.equations_for(plan.data.table).columns
    if suited.pop(BY_TARGET, None) and OVER_TARGETS in missed and not reads_targets:
        yield f"It misses by target, so try `model={BY_TARGET!r}`."
    if suited and plan.model.name not in suited and missed - {OVER_TARGETS}:
        [reason, *_] = suited.values()
        yield f"Since {reason}, try a model of error size: {listed(list(suited))}."
