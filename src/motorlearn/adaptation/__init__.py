"""Trial-by-trial adaptation: a few states learn from each trial's error."""
