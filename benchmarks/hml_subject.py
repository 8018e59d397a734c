"""Both HML models on a real person, against the published parameters and the baselines."""

import tempfile

import pandas as pd

import motorlearn as ml
from benchmarks.measure import SHARED, in_new_process, show

FILE = SHARED / "data" / "hml-subject-1" / "data_save_01.mat"
PUBLISHED = {p.name: p.default for p in ml.HML.parameters}


def scores(fit, split="fitted", model="hml"):
    return fit.scores.query("model == @model and split == @split").set_index("score")["value"]


def main():
    data = ml.read(FILE)
    published = scores(ml.fit(data, fix=PUBLISHED))
    show("Published parameters: path error", f"{published['path_error']:.3f}")
    fits = [ml.fit(data, seed=seed) for seed in range(5)]
    for seed, fit in enumerate(fits):
        show(f"Seed {seed}: path error", f"{scores(fit)['path_error']:.3f}", "at most 0.54")
        for name in ("crps_reaching_error", "crps_straightness"):
            show(
                f"  {name} over the published",
                f"{(scores(fit) / published)[name]:.3f}",
                "at most 1.08",
            )
    ends = pd.concat(fit.parameters for fit in fits).groupby("parameter")
    overlapping = (ends["lower"].max() <= ends["upper"].min()).sum()
    show("Parameters whose five intervals overlap", f"{overlapping} of 7")
    show("Runs of one fit", f"{fits[0].runs.item():,}", "at most 50,000")

    ours, theirs = (
        scores(ml.fit(data, hold_out=2, fix=fix), "held_out") for fix in (None, PUBLISHED)
    )
    what = f"Sessions 7-8 held out: path error {ours['path_error']:.3f} over the published"
    show(what, f"{(ours / theirs)['path_error']:.2f}", "under 0.6")

    def row(what, values, target=""):
        show(what, ", ".join(f"{value:.3f}" for value in values), target)

    print("Sessions 7-8: path error, and the CRPS of paths, reaching error and straightness")
    for model, target in (("hml", ""), ("hml-extended", "at most 0.335, 0.092, and 0.049 last")):
        for seed in range(5):
            fit = ml.fit(data, model, hold_out=2, seed=seed)
            row(f"  {model}, seed {seed}", scores(fit, "held_out", model), target)
    for baseline in ("minimum-jerk", "bowed line", "template", "exponential"):
        row(f"  {baseline}", scores(fit, "held_out", baseline))
    with tempfile.TemporaryDirectory() as folder:
        seconds, megabytes = in_new_process("-m", "motorlearn", "fit", FILE, "--out", folder)
    show("The command, with its report", f"{seconds:.1f} s, {megabytes:.0f} MB", "under 1,000 MB")


if __name__ == "__main__":
    main()
