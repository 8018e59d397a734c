"""The verbs for simulated reaches."""
