"""What the family of reaching movements offers."""

from motorlearn import reaching
from motorlearn.analysis.family import Family, Handover, Reader, Verb
from motorlearn.analysis.options import NoOptions, SimulateOptions
from motorlearn.reaching.options import ReadOptions

REACHING: "Family[reaching.Reaches, reaching.ADP, reaching.ReachingProtocol]" = Family(
    name="reaching",
    subject="raw reaches",
    models={"adp": lambda: reaching.ADP},
    protocols=lambda: reaching.PROTOCOLS,
    reader=Reader(
        ReadOptions,
        lambda: reaching.recognise,
        lambda: reaching.read_reaches,
        telling_option="distance",
    ),
    handover=Handover("adaptation", lambda: reaching.as_trials),
    inspect=Verb(NoOptions, lambda: reaching.inspect, lambda: reaching.draw_inspection),
    measure=Verb(NoOptions, lambda: reaching.measure, lambda: reaching.draw_measurement),
    simulate=Verb(SimulateOptions, lambda: reaching.simulate, lambda: reaching.draw_simulation),
)
