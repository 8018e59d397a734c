"""Kamboj et al. (2024): human motor learning dynamics in high-dimensional tasks."""
