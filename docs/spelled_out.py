"""Show on the API page what only running the code can tell: options, and settings' defaults."""

import inspect

import griffe

import motorlearn as ml


class SpelledOut(griffe.Extension):
    """Amends what Griffe reads from the source."""

    def on_function_instance(self, *, func, **_):
        """Take a verb's docstring as `help` shows it, with every option."""
        if public := _exported(func):
            func.docstring.value = inspect.getdoc(public)

    def on_class_members(self, *, cls, **_):
        """Put the settings of a model or a protocol in one table."""
        fields = getattr(_exported(cls), "model_fields", None)
        if not fields:
            return
        rows = ["| Setting | Default | Meaning |", "|---|---|---|"]
        for name, field in fields.items():
            default = field.get_default(call_default_factory=True)
            shown = "required" if field.is_required() else f"`{default!r}`"
            meaning = " ".join(field.description.split()).replace("|", r"\|")
            rows.append(f"| `{name}` | {shown} | {meaning} |")
            cls.members.pop(name, None)
        cls.docstring.value += "\n\n" + "\n".join(rows)

    def on_attribute_instance(self, *, attr, **_):
        """Give a result's field the type of what it hands out."""
        if str(attr.annotation).startswith("_Protected["):
            attr.annotation = attr.annotation.slice


def _exported(found):
    """Return the public function or class that Griffe has found, or None if it is not one."""
    public = getattr(ml, found.name) if found.name in ml.__all__ else None
    return public if public and found.path == f"{public.__module__}.{public.__name__}" else None
