"""What the results of every family are made of."""
