"""The families' options joined verb by verb, for editors and type checkers, which run no code.

Nothing depends on these at run time. A family that is not named here works in full, but an editor
does not complete its keywords.
"""

from motorlearn.adaptation import options as adaptation
from motorlearn.bomi import options as bomi
from motorlearn.reaching import options as reaching


class ReadOptions(adaptation.ReadOptions, bomi.ReadOptions, reaching.ReadOptions, total=False):
    """Every option of `read`."""


class MeasureOptions(adaptation.MeasureOptions, total=False):
    """Every option of `measure`."""


class FitOptions(adaptation.FitOptions, bomi.FitOptions, total=False):
    """Every option of `fit`."""


class CompareOptions(adaptation.CompareOptions, bomi.CompareOptions, total=False):
    """Every option of `compare`."""


class SimulateOptions(bomi.SimulateOptions, total=False):
    """Every option of `simulate`."""


class RecoverOptions(
    adaptation.RecoverOptions, bomi.RecoverOptions, reaching.RecoverOptions, total=False
):
    """Every option of `recover`."""
