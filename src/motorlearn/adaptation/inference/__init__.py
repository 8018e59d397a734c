"""The verbs for tables of trials."""
