"""What the family of reaching movements offers."""

from motorlearn import reaching
from motorlearn.analysis.family import Family, Handover, Reader, Verb
from motorlearn.analysis.options import FitOptions, InferenceOptions, NoOptions, SimulateOptions
from motorlearn.reaching.options import ReadOptions, RecoverOptions

REACHING: "Family[reaching.Reaches, reaching.ReachingModel, reaching.ReachingProtocol]" = Family(
    name="reaching",
    subject="raw reaches",
    models={"adp": lambda: reaching.ADP, "internal-model": lambda: reaching.InternalModel},
    compared=("adp", "internal-model"),
    protocols=lambda: reaching.PROTOCOLS,
    reader=Reader(
        ReadOptions,
        lambda: reaching.recognise,
        lambda: reaching.read_reaches,
        telling_option="distance",
        simulated_table="reaches",
    ),
    handover=Handover("adaptation", lambda: reaching.as_trials),
    inspect=Verb(NoOptions, lambda: reaching.inspect, lambda: reaching.draw_inspection),
    measure=Verb(NoOptions, lambda: reaching.measure, lambda: reaching.draw_measurement),
    fit=Verb(FitOptions, lambda: reaching.fit, lambda: reaching.draw_fit),
    compare=Verb(InferenceOptions, lambda: reaching.compare, lambda: reaching.draw_comparison),
    simulate=Verb(SimulateOptions, lambda: reaching.simulate, lambda: reaching.draw_simulation),
    recover=Verb(RecoverOptions, lambda: reaching.recover, lambda: reaching.draw_recovery),
)
