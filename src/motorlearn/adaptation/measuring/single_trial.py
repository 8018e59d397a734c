"""What people learn from one trial, by the size of the error that was imposed on it.

Trials are sorted by what the experimenter imposed, and never by the error that was measured. That
holds the trial's own motor noise, and a return to the mean after it would pass for learning.
"""

import numpy as np
import pandas as pd

from motorlearn.adaptation.measuring.phases import CLAMP, NORMAL, run_edges
from motorlearn.adaptation.trials import Trials
from motorlearn.core.arrays import Booleans, Floats

_SHORTEST_BLOCK = 4
"""People adapt to a perturbation that usually stays for this long. It is a judgement."""
_MOST_SIZES = 10
_BINS = 5
"""More sizes than `_MOST_SIZES` are put into this many bins, with about as many trials in each."""
_DIGITS = 9


def imposed_errors(data: Trials, is_random: Booleans) -> Floats:
    """Return the error that each of the marked trials imposes, with its sign, or else 0.

    Where the perturbation changes from trial to trial, that is the perturbation itself. Where it
    comes in blocks, people have adapted to the last block, so only a block's first trial counts,
    and a rotation's error is its jump.
    """
    feedback = data.table["feedback"].cat.codes.to_numpy()
    perturbation = data.table["perturbation"].to_numpy()
    is_seen = (feedback == NORMAL) | (feedback == CLAMP)
    shown = np.where(is_seen, perturbation, 0)
    rows = np.flatnonzero(is_seen)
    edges = run_edges(data.person[rows], shown[rows], feedback[rows])
    firsts = rows[edges[:-1]]
    lengths = np.diff(edges)[is_random[firsts] & (shown[firsts] != 0)]
    if not len(lengths) or np.median(lengths) < _SHORTEST_BLOCK:
        return np.where(is_random, shown, 0)

    before = np.roll(firsts, 1)
    # After a clamp, nothing says how far people have adapted.
    is_jump = (feedback[before] == NORMAL) & (data.person[before] == data.person[firsts])
    jumps = np.where(is_jump, shown[firsts] - shown[before], 0)
    imposed = np.zeros(len(shown))
    imposed[firsts] = np.where(feedback[firsts] == CLAMP, shown[firsts], jumps)
    return np.where(is_random, imposed, 0)


def carry_over(data: Trials, is_random: Booleans) -> float:
    """Return how far imposed errors repeat those of the trial before, from -1 to 1.

    The change across a trial also holds what was learned from the trial before it. That averages
    out only if the two errors are unrelated, and have no common mean.
    """
    imposed = imposed_errors(data, is_random)
    products = (imposed[1:] * imposed[:-1])[data.person[1:] == data.person[:-1]]
    return float(products.sum() / (imposed @ imposed)) if imposed.any() else 0.0


def single_trial_learning(data: Trials, imposed: Floats, response: Floats) -> pd.DataFrame:
    """Return each person's mean of the response after a trial minus that before it, by size.

    Args:
        data: People's trials.
        imposed: What `imposed_errors` found.
        response: The responses, with the perturbation's sign convention.

    Returns:
        The columns `person`, `errors` (the size or a bin's range, as text), `size` and `value`, in
        order of size. A positive value corrects the error.
    """
    has_neighbours = np.ones(len(imposed), dtype=bool)
    has_neighbours[data.stretches[:, 0]] = has_neighbours[data.stretches[:, 1] - 1] = False
    rows = np.flatnonzero(has_neighbours & (imposed != 0))
    events = pd.DataFrame(
        {
            "person": data.person[rows],
            "size": np.abs(imposed[rows]).round(_DIGITS),
            "value": np.sign(imposed[rows]) * (response[rows + 1] - response[rows - 1]),
        }
    ).dropna()
    has_many = events["size"].nunique() > _MOST_SIZES
    bins = pd.qcut(events["size"], _BINS, False, duplicates="drop") if has_many else events["size"]
    sizes = events["size"].groupby(bins.rename("bin")).agg(["min", "max", "mean"])
    labels = [
        f"{low:g}" if low == high else f"{low:.3g} to {high:.3g}"
        for low, high in zip(sizes["min"], sizes["max"], strict=True)
    ]
    means = events.groupby([bins.rename("bin"), "person"])["value"].mean().reset_index()
    described = sizes.assign(errors=labels, size=sizes["mean"])[["errors", "size"]]
    return means.join(described, on="bin").drop(columns="bin")
