"""Stand-ins for hardware: a virtual serial port, and an LSL outlet that stays on this computer."""

import os
import socket
import uuid
from contextlib import ExitStack, suppress

from tests.game.player import as_lines

PORTS = 8
"""LSL's queries take one, and each outlet one more."""
LSL_EPOCH = 1024
"""Added to stamps, since LSL takes a stamp of 0 to mean now."""


def confine_lsl(folder):
    """Keep LSL to loopback, and to ports and a session of its own. Call this before it loads."""
    first = _free_ports()
    settings = folder / "lsl_api.cfg"
    settings.write_text(
        f"[ports]\nIPv6 = disable\nMulticastPort = {first}\n"
        f"BasePort = {first + 1}\nPortRange = {PORTS - 1}\n"
        "[multicast]\nResolveScope = machine\nListenAddress = 127.0.0.1\n"
        "MachineAddresses = {127.0.0.1}\n"
        f"[lab]\nKnownPeers = {{127.0.0.1}}\nSessionID = {uuid.uuid4()}\n"
        "[log]\nlevel = -3\n"
    )
    os.environ["LSLAPICFG"] = str(settings)


def _free_ports():
    """Return the first of a run of unused ports. Each process begins to look at another place."""
    for first in range(20_000 + os.getpid() % 1000 * PORTS, 32_000, PORTS):
        with suppress(OSError), ExitStack() as bound:
            for port in range(first, first + PORTS):
                for kind in (socket.SOCK_DGRAM, socket.SOCK_STREAM):
                    bound.enter_context(socket.socket(type=kind)).bind(("127.0.0.1", port))
            return first
    raise RuntimeError("No ports are free.")


class VirtualPort:
    """A pseudo-terminal behind a name that outlasts it, as /dev/serial/by-id gives a real port."""

    def __init__(self, path):
        self.path = path
        self.name = f"serial:{path}"
        self.plug_in()

    def plug_in(self):
        import tty

        self.near, self.far = os.openpty()
        tty.setraw(self.far)
        self.path.symlink_to(os.ttyname(self.far))

    def write(self, data):
        with open(self.near, "wb", closefd=False) as port:
            port.write(data)

    def send(self, samples):
        self.write(as_lines(samples).replace("\n", "\r\n").encode())

    def unplug(self):
        self.path.unlink()
        os.close(self.near)
        os.close(self.far)


class Outlet:
    """A real LSL outlet. Unless it is given a source ID, it has a new one at each start."""

    def __init__(self, name="Glove", channels=6, labels=None, source=None, kind="double64"):
        self.name = f"lsl:{name}"
        self._description = (name, "MoCap", channels, 1000, kind)
        self.labels = labels
        self._source = source
        self.plug_in()

    def plug_in(self):
        import pylsl

        assert "LSLAPICFG" in os.environ
        source = str(uuid.uuid4()) if self._source is None else self._source
        stream = pylsl.StreamInfo(*self._description, source)
        if self.labels:
            stream.set_channel_labels(list(self.labels))
        self.outlet = pylsl.StreamOutlet(stream)

    def send(self, samples):
        for _, time, posture in samples:
            self.outlet.push_sample(posture, LSL_EPOCH + time)

    def unplug(self):
        self.outlet = None
