"""What Heald, Lengyel and Wolpert (2021) held fixed, and the limit on cues."""

PARTICLES = 100
"""It is part of the model: with fewer, sudden changes are missed and the rebound is smaller."""
MAX_CONTEXTS = 10
SENSORY_NOISE = 0.03
"""The SD of what is felt, as a share of the largest perturbation."""
NOVELTY = 0.1
"""The paper's gamma: the readiness for a new context, and for a new cue."""

MAX_CUES = 16
"""A judgement. A column with more values is probably a measurement."""
