"""What the measures of the target game are called."""

SPEED_SECONDS = 20
"""The measure `speed` is trials in this many seconds, as in the code of Kamboj et al. (2024)."""

LABELS = {
    "reaching_error": ("Reaching error", "grid units"),
    "straightness": ("Straightness error", "fraction of reach"),
    "forward_model_error": ("Forward model error", "fraction of |C|"),
    "weight_error": ("Weight error", "fraction of |W|"),
    "duration": ("Trial duration", "s"),
    "driving_effort": ("Driving effort", "joint units/s"),
    "exploratory_effort": ("Exploratory effort", "joint units/s"),
    "speed": ("Speed", f"trials in {SPEED_SECONDS} s"),
    "accuracy": ("Accuracy", "1/grid units"),
    "success": ("Success", "fraction of trials"),
    "test_error": ("Test error", "grid units"),
    "trials_to_criterion": ("Trials to criterion", ""),
    "target": ("Number of the chosen target", ""),
    "cursor": ("Cursor position", "grid units"),
    "joints": ("Joint angles", "joint units"),
    "timed_out": ("Trial timed out", ""),
    "missed_criterion": ("Never met the criterion", ""),
    "never_froze": ("Never reached the threshold", ""),
    "diverged": ("Run diverged", ""),
}
"""Each measure's name for people, and its unit."""
