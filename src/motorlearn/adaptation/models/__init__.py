"""The built-in trial-by-trial models, one file each, and the baselines that they must beat."""
