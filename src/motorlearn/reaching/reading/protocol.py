"""Reaching protocols from names, TOML files and mappings."""

from typing import Any

from motorlearn.io.protocols import ProtocolReader
from motorlearn.reaching.protocol import ReachingProtocol

BUILT_IN: dict[str, list[dict[str, Any]]] = {
    "divergent": [{"field": "divergent", "trials": 50}],
    "velocity": [{"field": "velocity", "trials": 50}],
    "curl": [
        {"field": "null", "trials": 20, "channel_every": 4},
        {"field": "curl", "trials": 120, "channel_every": 4},
        {"field": "null", "trials": 60, "channel_every": 4},
    ],
}


PROTOCOLS = ProtocolReader(
    ReachingProtocol, {name: {"blocks": blocks} for name, blocks in BUILT_IN.items()}
)
