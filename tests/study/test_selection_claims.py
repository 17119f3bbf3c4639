"""The rules for the selection paper's claims, on made-up results in which every claim holds."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest

from driftmix_study.pipeline.verdicts import count_holding
from driftmix_study.selection.replication.claims import CLAIMS, judge_claims
from driftmix_study.selection.replication.results import PUBLISHED, Results

SMALL_CASE = "balanced and n_features == 4"


def made_up():
    """The printed gains and effects, with a little noise."""
    rng, sets = np.random.default_rng(0), ["selected", "true", "all"]
    runs = pd.DataFrame(
        case | {"structure": structure, "run": run, "variables": own, "loss": case.get(own, 0)}
        for case, structure, run, own in product(
            PUBLISHED["gains"], ["IND", "SCBSV"], range(10), sets
        )
    )
    accuracy = 0.9 - runs["loss"] / 100 + rng.normal(0, 0.001, len(runs))
    runs = runs.assign(n_classes=2, distance="VO", test_accuracy=accuracy, fresh_accuracy=accuracy)
    estimates = pd.Series(PUBLISHED["table_3"]).rename_axis("term").reset_index(name="estimate")
    estimates = estimates.assign(
        model="as described", se=0.001, p_value=0.0, high=estimates["estimate"] + 0.002
    )
    residuals = pd.DataFrame({"fitted": rng.random(2000), "residual": rng.normal(size=2000)})
    return Results(runs, estimates, residuals)


def verdict(words, results):
    (rule,) = (rule for claim, rule in CLAIMS.items() if words in claim)
    return rule(results, "test").verdict


def test_every_claim_holds_on_the_printed_values():
    findings = judge_claims(made_up())
    assert count_holding(findings, "test") == (8, 8)
    assert count_holding(findings, "fresh") == (5, 5)


@pytest.mark.parametrize(
    ("words", "table", "rows", "column", "value"),
    [
        ("Balanced, p = 4", "runs", f"{SMALL_CASE} and loss == 5", "test_accuracy", 0.87),
        ("Balanced, p = 4", "runs", f"{SMALL_CASE} and loss == 2", "test_accuracy", 0.89),
        ("Balanced, p = 4", "runs", f"{SMALL_CASE} and loss == 2 and run == 0", "test_accuracy", 0),
        ("Balanced, p = 100", "runs", "loss == 32", "test_accuracy", 0.7),
        ("Unbalanced, p = 4", "runs", "loss == 2.3", "test_accuracy", 0.9),
        ("Unbalanced, p = 100", "runs", "loss == 8", "test_accuracy", 0.85),
        ("grows", "runs", "loss == 3", "test_accuracy", 0.88),
        ("grows", "runs", "loss == 8", "test_accuracy", 0.885),
        ("grows", "runs", "loss == 2 and structure == 'IND'", "test_accuracy", 0.901),
        ("main effects", "estimates", "term == 'SCBNSV'", "p_value", 0.3),
        ("main effects", "estimates", "term == '3 classes'", "estimate", -0.04),
        ("each lower", "estimates", "term == 'SCBSV'", "high", 0.001),
        ("residuals", "residuals", "fitted > 0.75", "residual", 0.0),
        ("residuals", "residuals", "residual > 2.5", "residual", 8.0),
    ],
)
def test_one_failing_part_fails_its_claim(words, table, rows, column, value):
    lines = getattr(results := made_up(), table)
    lines.loc[lines.eval(rows), column] = value
    assert verdict(words, results) == "does not hold"


def test_a_missing_key_is_an_error():
    results = made_up()
    with pytest.raises(LookupError, match="which the results"):
        judge_claims(replace(results, runs=results.runs.drop(columns="fresh_accuracy")))
