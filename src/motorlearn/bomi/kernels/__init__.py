"""The compiled inner loops of the human motor learning (HML) model, and their noise."""
