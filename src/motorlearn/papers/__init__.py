"""Each paper's claims, the simulations that judge them, and its figures."""
