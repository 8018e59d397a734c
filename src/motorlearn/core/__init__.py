"""What every family shares: parameters, settings, results, errors, seeds and kernels."""
