from motorlearn.analysis.family import Family, Reader, Verb
from motorlearn.analysis.options import NoOptions

from .options import FitOptions, ReadOptions


def _code():
    from . import reactions

    return reactions


TOY = Family(
    name="toy",
    subject="reaction times",
    models={"practice": lambda: _code().Practice},
    protocols=lambda: _code().PROTOCOLS,
    reader=Reader(ReadOptions, lambda: _code().recognise, lambda: _code().read),
    inspect=Verb(NoOptions, lambda: _code().inspect, lambda: _code().draw),
    fit=Verb(FitOptions, lambda: _code().fit, lambda: _code().draw),
)
