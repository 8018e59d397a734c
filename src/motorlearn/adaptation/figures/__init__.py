"""Figures of trial-by-trial data and their models."""
