"""Protocols of trials, from TOML files and by name."""

from motorlearn.adaptation.protocol import BUILT_IN, TrialProtocol
from motorlearn.io.protocols import ProtocolReader

PROTOCOLS = ProtocolReader(
    TrialProtocol, {name: {"blocks": blocks} for name, blocks in BUILT_IN.items()}
)
