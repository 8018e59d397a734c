"""Accounts with no theory of learning, which a model should beat to be worth its parameters."""
