"""From data and models to results: one package a family, one module a verb."""
