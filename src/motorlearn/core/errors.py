"""The one error that users are meant to see."""

from collections.abc import Iterable
from difflib import get_close_matches
from importlib.util import find_spec

_MOST_LISTED = 40
_WHERE_LEFT_OUT = {
    "matlab": "On Intel Macs, on ARM Linux and from Python 3.14, mat-io has no wheel and the extra "
    "leaves it out. There, with a compiler installed, run: python -m pip install mat-io"
}
"""What to do on the systems where an extra installs nothing, by the markers in pyproject.toml."""


class InputError(ValueError):
    """A mistake in a file, an option or a setting. The message names the place and the remedy.

    Messages and cautions spell an option as Python does, in backticks: `by`, or `sign='same'`. The
    command line shows the flag in its place.
    """

    def _render_traceback_(self) -> list[str]:
        """Have a notebook show the message alone, as the shell does."""
        return [f"InputError: {self}"]


def unknown(kind: str, name: object, valid: Iterable[str], place: str = "") -> InputError:
    """Build the error for a mistyped name, with the nearest valid one.

    Args:
        kind: What the name should be the name of, such as "column".
        name: What was given.
        valid: The names that would do.
        place: The file or option where it was met.
    """
    choices = {choice.casefold(): choice for choice in valid}
    nearest = get_close_matches(str(name).casefold()[:100], choices, n=1, cutoff=0.5)
    hint = f" Did you mean {choices[nearest[0]]!r}?" if nearest else ""
    prefix = f"{place}: unknown" if place else "Unknown"
    listed = ", ".join(list(choices.values())[:_MOST_LISTED]) or "none"
    return InputError(f"{prefix} {kind} {name!r}.{hint} Valid: {listed}.")


def require_extra(module: str, extra: str, purpose: str) -> None:
    """Stop with the command that installs an optional dependency, if it is missing.

    Args:
        module: The module that would be imported.
        extra: The extra of motorlearn that brings it.
        purpose: What needs it, as the subject of a sentence.
    """
    if find_spec(module) is None:
        message = (
            f"{purpose} needs the {extra!r} extra. In motorlearn's source folder, run: "
            f'python -m pip install ".[{extra}]"'
        )
        if extra in _WHERE_LEFT_OUT:
            message += f"\n{_WHERE_LEFT_OUT[extra]}"
        raise InputError(message)
