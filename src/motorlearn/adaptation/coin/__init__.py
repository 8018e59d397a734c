"""COIN, the model of contextual inference: its compiled learner, and its own inference."""

import lazy_loader

# What the verbs hand over to is listed in `__init__.pyi`, and imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
