"""Options that apply to cursor recordings."""

from pathlib import Path

from motorlearn.cli.options import Group, option

_PANEL = "Cursor recordings"

READING: Group = {
    "cursor_map": option(Path, "C, a 2 x joints matrix, for a long table.", _PANEL),
    "synergies": option(Path, "Phi, one synergy a row, for a long table.", _PANEL),
    "screen": option(float, "The screen's width, if positions are in pixels or cm.", _PANEL),
    "sessions": option(str, "Use only these sessions.", _PANEL, metavar="FIRST:LAST"),
    "error_time": option(float, "Seconds at which reaching error is read (default 2).", _PANEL),
}
COMPARING: Group = {
    "window": option(
        str, "Seconds over which paths are scored (default 0.3:3.5).", _PANEL, metavar="FROM:TO"
    ),
    "hold_out": option(int, "Keep the last N sessions for scoring only.", _PANEL, metavar="N"),
}
FITTING: Group = {
    **COMPARING,
    "generations": option(int, "For --method nsga2 (default 500).", _PANEL),
}
SIMULATING: Group = {
    "interface": option(Path, "An interface from `calibrate`, or a recording.", _PANEL),
    "joints": option(bool, "Keep joint angles in data.nc too.", _PANEL, "--joints"),
}
