"""Measures of a table of trials that need no model: phases, cycles, windows and curves."""
