"""Figures of cursor recordings and their models."""
