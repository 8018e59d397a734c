"""From a model written in plain Python to a compiled Kalman filter."""
