"""Fit, compare and simulate computational models of human motor learning."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

# Imported on first use, so that `motorlearn --help` loads no numerical library.
_EXPORTS = {
    "adaptation.model": ["TrialModel"],
    "adaptation.single_rate": ["SingleRate"],
    "adaptation.two_rate": ["TwoRate"],
    "api.calibration": ["calibrate"],
    "api.catalogue": ["model", "protocol"],
    "api.reading": ["read"],
    "api.sweep": ["sweep"],
    "api.verbs": ["compare", "fit", "inspect", "recover", "simulate"],
    "bomi.hml": ["HML"],
    "bomi.interface": ["Interface"],
    "bomi.model": ["CursorModel"],
    "bomi.pierella": ["Pierella"],
    "core.errors": ["InputError"],
    "core.parameters": ["Parameter"],
    "core.result": ["Result"],
    "game.play": ["play"],
    "io.results": ["load"],
    "papers": ["reproduce"],
    "publish": ["plot", "save"],
    "reaching.adp": ["ADP"],
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = sorted(_HOMES)

if TYPE_CHECKING:
    __version__: str
    from motorlearn.adaptation.model import TrialModel as TrialModel
    from motorlearn.adaptation.single_rate import SingleRate as SingleRate
    from motorlearn.adaptation.two_rate import TwoRate as TwoRate
    from motorlearn.api.calibration import calibrate as calibrate
    from motorlearn.api.catalogue import model as model
    from motorlearn.api.catalogue import protocol as protocol
    from motorlearn.api.reading import read as read
    from motorlearn.api.sweep import sweep as sweep
    from motorlearn.api.verbs import compare as compare
    from motorlearn.api.verbs import fit as fit
    from motorlearn.api.verbs import inspect as inspect
    from motorlearn.api.verbs import recover as recover
    from motorlearn.api.verbs import simulate as simulate
    from motorlearn.bomi.hml import HML as HML
    from motorlearn.bomi.interface import Interface as Interface
    from motorlearn.bomi.model import CursorModel as CursorModel
    from motorlearn.bomi.pierella import Pierella as Pierella
    from motorlearn.core.errors import InputError as InputError
    from motorlearn.core.parameters import Parameter as Parameter
    from motorlearn.core.result import Result as Result
    from motorlearn.game.play import play as play
    from motorlearn.io.results import load as load
    from motorlearn.papers import reproduce as reproduce
    from motorlearn.publish import plot as plot
    from motorlearn.publish import save as save
    from motorlearn.reaching.adp import ADP as ADP
else:

    def __getattr__(name: str) -> Any:
        if name == "__version__":
            return import_module("importlib.metadata").version("motorlearn")
        if name not in _HOMES:
            raise AttributeError(f"module 'motorlearn' has no attribute {name!r}")
        return getattr(import_module(f"motorlearn.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
