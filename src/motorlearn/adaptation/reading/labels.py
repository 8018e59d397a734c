"""The response's name and unit, for figures and text. No number depends on them."""

import math
import re

from motorlearn.adaptation.options import ReadOptions
from motorlearn.adaptation.reading.notes import Notes
from motorlearn.adaptation.trials import Trials

_STATED_UNIT = re.compile(
    r"\s*[(\[]\s*(?P<bracketed>[^\d\s()\[\]]{1,12})\s*[)\]]$"
    r"|[ _.](?P<suffix>deg(rees)?|rad(ians)?|mm|cm|px)$",
    re.IGNORECASE,
)
"""The ending of "Hand angle (°)" or of "deviation_mm"."""
_IN_FULL = {"°": "degrees", "deg": "degrees", "rad": "radians"}
_ANGLE = re.compile("angle|theta|^ha$", re.IGNORECASE)


def response_label(data: Trials, options: ReadOptions, notes: Notes) -> tuple[str, str]:
    """Return the name of the responses' column, and their unit or "" if nothing shows it."""
    columns = notes.roles["response"]
    # A wide table's columns are named after people.
    name = columns[0] if len(columns) == 1 else "response"
    unit = ""
    if stated := _STATED_UNIT.search(name):
        name = name[: stated.start()] or "response"
        written = stated["bracketed"] or stated["suffix"]
        unit = _IN_FULL.get(written.casefold(), written)
    elif _ANGLE.search(name) and math.tau < data.scale <= 180:  # Too large to be radians.
        unit = "degrees"
    if options.get("response_is_error"):
        name = f"perturbation minus {name}"
    return name, str(options.get("unit", unit))
