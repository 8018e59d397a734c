"""Learning a body-machine interface: many joints drive one cursor."""
