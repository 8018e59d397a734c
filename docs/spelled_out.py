"""Give the API page each verb's docstring as `help` shows it, with its options spelled out."""

import inspect

import griffe

import motorlearn as ml


class SpelledOut(griffe.Extension):
    """Replaces the docstrings that Griffe reads from the source, where options are only a type."""

    def on_function_instance(self, *, func, **_):
        public = getattr(ml, func.name) if func.name in ml.__all__ else None
        if public and func.path == f"{public.__module__}.{public.__name__}":
            func.docstring.value = inspect.getdoc(public)
