"""The COIN learner, compiled: float32 lanes across its particles."""
