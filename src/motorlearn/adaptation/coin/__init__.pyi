from .fitting import fit as fit
from .recovery import recover as recover
from .scoring import score as score
from .simulation import described as described
from .simulation import simulate_runs as simulate_runs
