"""The compiled inner loops of the HML model, and the noise that drives them."""
