"""What the family of reaches in force fields offers."""

from typing import Never

from motorlearn import reaching
from motorlearn.analysis.family import Family, Verb
from motorlearn.analysis.options import SimulateOptions

REACHING: "Family[Never, reaching.ADP, reaching.ReachingProtocol]" = Family(
    name="reaching",
    subject="simulated reaches",
    models={"adp": lambda: reaching.ADP},
    protocols=lambda: reaching.PROTOCOLS,
    simulate=Verb(SimulateOptions, lambda: reaching.simulate, lambda: reaching.draw_simulation),
)
