"""The experiment itself: sensors, rules and the window."""
