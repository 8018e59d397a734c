"""Find the columns of a lab's table, whatever the lab calls them."""

import pandas as pd

from motorlearn.core.errors import unknown


def as_text(label: object) -> str:
    """Return a participant's or a group's label as text; 101.0 is 101."""
    return str(int(label)) if isinstance(label, float) and label.is_integer() else str(label)


def column_named(table: pd.DataFrame, name: object, place: str) -> str:
    """Return the column of this name, in any letter case and with spaces for underscores."""
    names = [str(column) for column in table.columns]
    if str(name) in names:
        return str(name)
    plain = {column.casefold().replace(" ", "_"): column for column in names}
    if (key := str(name).strip().casefold().replace(" ", "_")) not in plain:
        raise unknown("column", name, names, place)
    return plain[key]
