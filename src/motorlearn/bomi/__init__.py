"""Learning a body-machine interface: many joints drive one cursor."""

import lazy_loader

# What `family.py` refers to is listed in `__init__.pyi`, and imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
