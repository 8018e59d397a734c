"""The paper behind the game, its calibration and the HML model."""

CITATION = (
    "Kamboj A, Ranganathan R, Tan X, Srivastava V (2024). "
    "Human motor learning dynamics in high-dimensional tasks. "
    "PLoS Computational Biology 20(10):e1012455."
)
