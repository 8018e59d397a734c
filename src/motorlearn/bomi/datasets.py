"""Interfaces and recordings as labelled arrays: the content of interface.nc and data.nc."""

import json
from collections.abc import Sequence

import numpy as np
import xarray as xr

from motorlearn.bomi.interface import Interface
from motorlearn.bomi.recording import Recording

_RECORDING_DIMENSIONS = {
    "session": ("trial",),
    "start": ("trial", "axis"),
    "target": ("trial", "axis"),
    "counts": ("trial",),
    "time": ("sample",),
    "cursor": ("sample", "axis"),
    "joints": ("sample", "joint"),
}
"""The arrays of a `Recording`. All but `joints` are always there."""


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
    """Return the recordings of one experiment, which share their interface and settings.

    Everyone's trials stand end to end, and so do their samples. `trials` says how many trials each
    participant has, and `counts` how many samples each trial has.
    """
    first = people[0]
    arrays = {
        name: (dimensions, np.concatenate([getattr(person, name) for person in people]))
        for name, dimensions in _RECORDING_DIMENSIONS.items()
        if getattr(first, name) is not None
    }
    dataset = interface_to_dataset(first.interface).assign(arrays)
    dataset["trials"] = ("participant", [len(person) for person in people])
    dataset = dataset.assign_coords(participant=[person.participant for person in people])
    return dataset.assign_attrs(
        content="recording",
        error_time=first.error_time,
        entry_radius=first.entry_radius,
        time_limit=first.time_limit,
        synthetic=int(first.is_synthetic),
    )


def recordings_from_dataset(dataset: xr.Dataset) -> list[Recording]:
    """Undo `recordings_to_dataset`."""
    interface = interface_from_dataset(dataset)
    # Participant n has the trials, and the samples, from edge n up to edge n + 1.
    trial_edges = np.append(0, np.cumsum(dataset["trials"].to_numpy()))
    sample_edges = np.append(0, np.cumsum(dataset["counts"].to_numpy()))[trial_edges]
    people = []
    for n, name in enumerate(dataset["participant"].to_numpy()):
        own = dataset.isel(
            trial=slice(trial_edges[n], trial_edges[n + 1]),
            sample=slice(sample_edges[n], sample_edges[n + 1]),
        )
        people.append(
            Recording(
                participant=str(name),
                interface=interface,
                session=own["session"].to_numpy(),
                start=own["start"].to_numpy(),
                target=own["target"].to_numpy(),
                counts=own["counts"].to_numpy(),
                time=own["time"].to_numpy(),
                cursor=own["cursor"].to_numpy(),
                joints=own["joints"].to_numpy() if "joints" in own else None,
                error_time=float(dataset.attrs["error_time"]),
                entry_radius=float(dataset.attrs["entry_radius"]),
                time_limit=float(dataset.attrs["time_limit"]),
                is_synthetic=bool(dataset.attrs["synthetic"]),
            )
        )
    return people
