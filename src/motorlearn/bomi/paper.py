"""The paper behind the game, its calibration and the HML model."""

CITATION = (
    "Kamboj A, Ranganathan R, Tan X, Srivastava V (2024). "
    "Human motor learning dynamics in high-dimensional tasks. "
    "PLoS Computational Biology 20(10):e1012455."
)

PUBLISHED = {
    "gamma": (0.06638312, 0.00302845, 0.04560625, 0.13975294, 0.00127168, 0.12519652),
    "eta": (3.17414901, 3.14480612, 1.53826924, 1.98565370, 2.49159204, 0.71310447),
    "mu": (2.45812435, 3.30565657, 3.30723253, 3.57353247, 3.53825520, 3.97435408),
    "k_p": (1.30978218, 1.59646841, 3.27134663, 1.89765196, 1.55688299, 2.25149752),
    "sigma_u": (0.87637697, 1.01647669, 1.00814878, 0.95556190, 1.97490096, 0.92981486),
    "sigma_q": (0.13695541, 0.54508928, 0.05076906, 0.01692007, 0.71182446, 0.00643546),
}
"""The paper's Table 1: its six subjects. The first gives the defaults."""
TIME_STEP = 0.01
"""The seconds of a step in the authors' simulations."""
