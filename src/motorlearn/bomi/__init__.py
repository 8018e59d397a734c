"""Learning a body-machine interface: many joints drive one cursor."""

CITATION = (
    "Kamboj A, Ranganathan R, Tan X, Srivastava V (2024). "
    "Human motor learning dynamics in high-dimensional tasks."
)
"""The paper behind the game, its calibration and the HML model."""
