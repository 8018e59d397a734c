"""How well parameters explain people's trials: the interface, and the Kalman filter behind it."""
