"""Speed, memory and calibration, as ratios to baselines. Run one as `python -m benchmarks.NAME`."""
