"""Figures of simulated reaches."""
