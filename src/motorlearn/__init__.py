"""Fit, compare and simulate computational models of human motor learning."""

import lazy_loader

# The public names are listed in `__init__.pyi`. Each is imported on first use, so that
# `motorlearn --help` loads no numerical library.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__version__ = "0.2.0"
