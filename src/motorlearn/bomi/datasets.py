"""Interfaces and recordings as labelled arrays: the content of interface.nc and data.nc."""

import json
from collections.abc import Sequence

import numpy as np
import xarray as xr

from motorlearn.bomi.interface import Interface
from motorlearn.bomi.recording import Recording


def interface_to_dataset(interface: Interface) -> xr.Dataset:
    """Return the arrays that hold an interface."""
    dataset = xr.Dataset(
        {
            "cursor_map": (("axis", "joint"), interface.cursor_map),
            "synergies": (("synergy", "joint"), interface.synergies),
            "centre": ("axis", list(interface.centre)),
        },
        coords={"axis": ["x", "y"]},
        attrs={
            "content": "interface",
            "synergies_used": interface.used,
            "joint_unit": interface.joint_unit,
            "channels": json.dumps(interface.channels),
            "synthetic_interface": int(interface.is_synthetic),
        },
    )
    if interface.mean_posture is not None:
        dataset["mean_posture"] = ("joint", interface.mean_posture)
    return dataset


def interface_from_dataset(dataset: xr.Dataset) -> Interface:
    """Return the interface in an interface's or a recording's arrays."""
    x, y = dataset["centre"].to_numpy().tolist()
    return Interface(
        dataset["cursor_map"].to_numpy(),
        dataset["synergies"].to_numpy(),
        used=int(dataset.attrs["synergies_used"]),
        mean_posture=dataset["mean_posture"].to_numpy() if "mean_posture" in dataset else None,
        centre=(x, y),
        channels=tuple(json.loads(dataset.attrs["channels"])),
        is_synthetic=bool(dataset.attrs["synthetic_interface"]),
        joint_unit=float(dataset.attrs["joint_unit"]),
    )


def recordings_to_dataset(people: Sequence[Recording]) -> xr.Dataset:
    """Return the recordings of one experiment as ragged arrays, end to end."""
    first = people[0]
    layout = {
        "session": ("trial",),
        "start": ("trial", "axis"),
        "target": ("trial", "axis"),
        "counts": ("trial",),
        "time": ("sample",),
        "cursor": ("sample", "axis"),
        **({} if first.joints is None else {"joints": ("sample", "joint")}),
    }
    dataset = interface_to_dataset(first.interface).assign(
        {
            name: (dims, np.concatenate([getattr(person, name) for person in people]))
            for name, dims in layout.items()
        }
    )
    dataset["trials"] = ("participant", [len(person) for person in people])
    return dataset.assign_coords(
        participant=[person.participant for person in people]
    ).assign_attrs(
        content="recording",
        error_time=first.error_time,
        entry_radius=first.entry_radius,
        time_limit=first.time_limit,
        synthetic=int(first.is_synthetic),
    )


def recordings_from_dataset(dataset: xr.Dataset) -> list[Recording]:
    """Undo `recordings_to_dataset`."""
    interface = interface_from_dataset(dataset)
    trial_edges = np.r_[0, np.cumsum(dataset["trials"].to_numpy())]
    sample_edges = np.r_[0, np.cumsum(dataset["counts"].to_numpy())][trial_edges]
    people = []
    for n, name in enumerate(dataset["participant"].to_numpy()):
        own = dataset.isel(
            trial=slice(*trial_edges[n : n + 2]), sample=slice(*sample_edges[n : n + 2])
        )
        arrays = ("session", "start", "target", "counts", "time", "cursor", "joints")
        people.append(
            Recording(
                str(name),
                interface,
                **{array: own[array].to_numpy() for array in arrays if array in own},  # type: ignore[arg-type]
                error_time=float(dataset.attrs["error_time"]),
                entry_radius=float(dataset.attrs["entry_radius"]),
                time_limit=float(dataset.attrs["time_limit"]),
                is_synthetic=bool(dataset.attrs["synthetic"]),
            )
        )
    return people
