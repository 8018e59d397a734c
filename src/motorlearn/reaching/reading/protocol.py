"""Reaching protocols from names, TOML files and mappings."""

from motorlearn.io.protocols import ProtocolReader
from motorlearn.reaching.protocol import BUILT_IN, ReachingProtocol

PROTOCOLS = ProtocolReader(
    ReachingProtocol, {name: {"blocks": blocks} for name, blocks in BUILT_IN.items()}
)
