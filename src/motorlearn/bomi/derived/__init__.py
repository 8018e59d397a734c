"""What the verbs need of a cursor model, derived from its one method, `move`."""
