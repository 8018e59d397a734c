"""What the family of body-machine interfaces offers."""

from motorlearn import bomi
from motorlearn.analysis.family import Family, Reader, Verb
from motorlearn.analysis.options import NoOptions
from motorlearn.bomi.options import (
    CompareOptions,
    FitOptions,
    InterfaceOptions,
    ReadOptions,
    RecoverOptions,
    SimulateOptions,
)

BOMI: "Family[bomi.CursorData, bomi.CursorModel, bomi.GameProtocol]" = Family(
    name="bomi",
    subject="cursor recordings",
    models={
        "hml": lambda: bomi.HML,
        "hml-extended": lambda: bomi.HMLExtended,
        "pierella": lambda: bomi.Pierella,
    },
    compared=("hml", "hml-extended", "pierella"),
    protocols=lambda: bomi.PROTOCOLS,
    protocol_options=InterfaceOptions,
    reader=Reader(
        ReadOptions,
        lambda: bomi.recognise,
        lambda: bomi.read_recordings,
        telling_option="screen",
    ),
    inspect=Verb(NoOptions, lambda: bomi.inspect, lambda: bomi.draw_inspection),
    measure=Verb(NoOptions, lambda: bomi.measure, lambda: bomi.draw_measurement),
    fit=Verb(FitOptions, lambda: bomi.fit, lambda: bomi.draw_fit),
    compare=Verb(CompareOptions, lambda: bomi.compare, lambda: bomi.draw_comparison),
    simulate=Verb(SimulateOptions, lambda: bomi.simulate, lambda: bomi.draw_simulation),
    recover=Verb(RecoverOptions, lambda: bomi.recover, lambda: bomi.draw_recovery),
    other_figures={
        "calibrate": lambda: bomi.draw_calibration,
        "interface": lambda: bomi.draw_interface,
    },
)
