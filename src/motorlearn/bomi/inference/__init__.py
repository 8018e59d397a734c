"""The verbs for cursor recordings."""
