"""Reaching in force fields with a controller that learns without a model."""
