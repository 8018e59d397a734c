"""The verbs. Each checks its arguments, hands the work to a family, and records the call."""
