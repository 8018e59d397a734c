"""Bian, Wolpert and Jiang (2020): model-free learning of reaches, claim by claim."""
