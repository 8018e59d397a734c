"""The HML kernel, through `ml.simulate`, against plain Numba loops over 19 joints."""

import numpy as np

import motorlearn as ml
from benchmarks.measure import SHARED, best_seconds, core_seconds, show
from tests.bomi.reference import reference_run

DEFAULTS = {p.name: p.default for p in ml.HML.parameters}


def main():
    data = ml.read(SHARED / "data" / "hml-subject-1" / "data_save_01.mat")
    random = np.random.default_rng(0)

    def simulate(protocol=data.protocol, workers=1, **options):
        return lambda: ml.simulate("hml", protocol, workers=workers, **options)

    schedule = data.protocol.schedule()
    plain = core_seconds(lambda: reference_run(data.interface, schedule, DEFAULTS, random), 7)
    show("Plain loops, one replay of 480 trials", f"{plain * 1e3:.1f} ms")
    sets = {"k_p": np.linspace(0.5, 3, 1024)}
    for what, count, options, target in [
        ("1,024 parameter sets", 1024, {"parameters": sets}, 120),
        ("256 independent runs", 256, {"runs": 256}, 80),
        ("A single run", 1, {}, 1),
    ]:
        seconds = core_seconds(simulate(**options), 7) / count
        show(
            f"{what} ({seconds * 1e3:.3f} ms a run)",
            f"{plain / seconds:.1f} x",
            f"at least {target}",
        )

    one, two = (best_seconds(simulate(workers=n, runs=4096), 5) for n in (1, 2))
    show("Two cores against one", f"{one / two:.2f} x", "at least 1.7")
    short, long = (
        core_seconds(simulate(ml.protocol("hml", sessions=n, trial_duration=5.0), runs=128))
        for n in (8, 80)
    )
    show("4,800 trials against 480", f"{long / short:.1f} x", "about 10")

    free = ml.protocol("hml", interface=data.interface)
    etas = np.arange(1, 61) / 2

    def plain_sweep():
        for run, eta in enumerate(etas):
            values = DEFAULTS | {"eta": eta}
            reference_run(data.interface, free.schedule(0, run), values, random, effort=True)

    plain = core_seconds(plain_sweep, 1) / len(etas)
    study = {"model": "hml", "protocol": free, "runs": 128, "grid": {"eta": etas.tolist()}}
    seconds = core_seconds(lambda: ml.sweep(study, workers=1), 1) / (128 * len(etas))
    what = f"Figure 4's sweep ({seconds * 1e3:.2f} ms a run; plain loops {plain * 1e3:.0f} ms)"
    show(what, f"{plain / seconds:.1f} x", "at least 30")


if __name__ == "__main__":
    main()
