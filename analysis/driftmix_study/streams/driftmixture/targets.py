"""What DriftMixture was meant to reach, against what it did."""

import pandas as pd

from driftmix_study.streams.driftmixture.results import FOREST, OURS, Contest

RULES, JOINT = ["Rules", "Loans", "Random tree"], ["XOR", "Parity", "Checkerboard"]


def check_targets(contest: Contest) -> pd.DataFrame:
    stress, costs, events = contest.means("stress"), contest.costs(), contest.events.sum()
    lead = stress[OURS] - stress[FOREST]
    caught = events["caught"] / events["changes"]
    false = 1e4 * events["false_events"] / events["stationary_rows"]
    lines = []  # what is measured, its value, the bound, and whether higher is better
    if not contest.missing:
        ten, further = contest.rivals("published"), contest.rivals("further")
        lines += [
            ("Mean accuracy on the ten streams", ten["ours"].mean(), 0.86, True),
            ("Worst lead over the best other method on them", ten["lead"].min(), -0.005, True),
            ("The same on the four further streams", further["lead"].min(), -0.015, True),
            (
                "Mean accuracy on the spoiled streams",
                contest.means("spoiled")[OURS].mean(),
                0.855,
                True,
            ),
        ]
    lines += [
        ("Worst lead over the forest on threshold rules", lead[RULES].min(), -0.02, True),
        ("Worst lead over the forest on joint effects", lead[JOINT].min(), -0.02, True),
        ("Share of changes reported in time, with the right kind", caught, 0.9, True),
        ("False events in 10,000 stationary rows", false, 1, False),
        (
            "Times less CPU than the forest, median",
            (costs[FOREST] / costs[OURS]).median(),
            200,
            True,
        ),
    ]
    table = [
        [
            name,
            f"{'at least' if higher else 'at most'} {bound:g}",
            f"{value:z.{0 if value > 10 else 3}f}",
            "met" if (value >= bound if higher else value <= bound) else "missed",
        ]
        for name, value, bound, higher in lines
    ]
    return pd.DataFrame(table, columns=["Measure", "Target", "Result", "Verdict"])
