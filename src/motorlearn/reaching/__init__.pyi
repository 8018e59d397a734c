from .figures.simulate import draw_simulation as draw_simulation
from .inference.simulate import simulate as simulate
from .models.adp import ADP as ADP
from .protocol import ReachingProtocol as ReachingProtocol
from .reading.protocol import PROTOCOLS as PROTOCOLS
