"""The verbs. Each checks its arguments, finds the family's implementation and records the call."""
