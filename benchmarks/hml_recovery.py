"""Whether the default HML fit's 90% intervals hold the truth, on synthetic participants."""

import numpy as np

import motorlearn as ml
from benchmarks.measure import SHARED, show

# The yardstick for median upper / lower on subject 1's design.
REFERENCE = {"gamma": 14, "eta": 7.0, "mu": 7.1, "k_p": 2.7, "sigma_u": 1.05, "sigma_q": 32}


def report(design, result, compare_widths):
    rows = result.recovered
    covered = rows["true"].between(rows["lower"], rows["upper"]).mean()
    flagged = rows.groupby("participant")["note"].first().str.contains("range").sum()
    show(f"{design}: all intervals", f"{covered:.1%}", "85% to 97%")
    show("  participants wrongly said to misfit", f"{flagged} of {rows['participant'].nunique()}")
    for row in result.accuracy.itertuples():
        if row.parameter in ("delay", "bow"):
            width = f"{row.median_width:.3f} wide"
        else:
            width = f"upper / lower {row.median_ratio:.3g}"
            if compare_widths:
                relative = np.log(row.median_ratio) / np.log(REFERENCE[row.parameter])
                width += f", {relative:.2f} of the yardstick in logarithms, at most 1.5"
        show(f"  {row.parameter}", f"{row.coverage:.0%}", f"at least 75%; {width}")


def main():
    subject = ml.read(SHARED / "data" / "hml-subject-1" / "data_save_01.mat")
    small = ml.protocol("hml", sessions=3, trials=50, trial_duration=4.0, interface={"joints": 8})
    report("8 joints, 150 trials", ml.recover("hml", small, participants=20, seed=2), False)
    report("Subject 1's design", ml.recover("hml", subject, participants=60, seed=1), True)
    report(
        "The same, extended", ml.recover("hml-extended", subject, participants=40, seed=1), False
    )


if __name__ == "__main__":
    main()
