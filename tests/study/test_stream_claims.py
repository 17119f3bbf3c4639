"""The rules for the stream paper's claims, on made-up results in which every claim holds."""

from dataclasses import replace
from itertools import product

import pandas as pd
import pytest

from driftmix_study.pipeline.verdicts import count_holding, judge
from driftmix_study.streams.methods import PAPER_METHODS, VARIANTS
from driftmix_study.streams.replication.claims import CLAIMS, judge_claims
from driftmix_study.streams.replication.results import REAL, STREAMS, SYNTHETIC, Results

GRIDS = {
    ("GMM-VRD", "window_size"): {50: 0.78, 200: 0.8, 400: 0.8},
    ("GMM-VRD", "max_components"): {2: 0.8, 9: 0.78},
    ("Dynse", "batch_size"): {50: 0.8, 400: 0.6},
    ("IGMM-CD", "max_components"): {1: 0.6, 5: 0.65, 13: 0.7},
}
PARTS = ["No virtual adaptation", "No retraining", "Timer for detector", "No noise filter"]
PLACED = {"SEA": "Dynse", "SEARec": "Dynse", "ELEC": "IGMM-CD"}  # where GMM-VRD is not the best


def accuracy(stream, method):
    if method == "GMM-VRD":
        return 0.8
    if PLACED.get(stream) == method:
        return 0.9
    return 0.7 if (method, stream[0]) == ("IGMM-CD", "V") else 0.6


def made_up():
    keys, runs = ["variant", "stream", "method", "run"], range(3)
    scores = pd.DataFrame(product(VARIANTS, STREAMS, PAPER_METHODS, runs), columns=keys)
    scores["accuracy"] = list(map(accuracy, scores["stream"], scores["method"]))
    scores = scores.assign(drop_at_drift=1 - scores["accuracy"], recall_0=0.9, recall_1=0.5)
    majority = pd.DataFrame([["baseline", "PAKDD", "Majority class", 0]], columns=keys)
    own = scores.query("variant == 'as described' and method == 'GMM-VRD'")
    grids = [
        (variant, stream, *key, value, 0.8 if (stream, value) == ("Sine2", 9) else score)
        for variant, stream, key in product(VARIANTS, SYNTHETIC, GRIDS)
        for value, score in GRIDS[key].items()
    ]
    return Results(
        streams=pd.DataFrame(index=STREAMS),
        scores=pd.concat([scores, majority.assign(accuracy=0.7)], ignore_index=True),
        blocks=scores.assign(row=250).set_index(keys[:3]).sort_index(),
        ablation=pd.concat([own.assign(change=p, accuracy=0.7) for p in PARTS], ignore_index=True),
        grids=pd.DataFrame(grids, columns=[*keys[:3], "parameter", "value", "accuracy"]),
    )


def changed(table, rows, **values):
    results = made_up()
    lines = getattr(results, table)
    lines.loc[lines.eval(rows).to_numpy(), list(values)] = list(values.values())
    return results


def verdict(words, results):
    (rule,) = (rule for claim, rule in CLAIMS.items() if words in claim)
    return rule(results, "as described").verdict


def test_a_claim_fails_if_any_part_does():
    verdicts = [judge("", *parts).verdict for parts in product([True, False], repeat=2)]
    assert verdicts == ["holds", *["does not hold"] * 3]


def test_every_claim_holds_in_the_papers_pattern():
    findings = judge_claims(made_up())
    assert count_holding(findings, "as described") == (19, 19)
    assert count_holding(findings, "as run") == (15, 15)


def test_significance_needs_both_rivals():
    results = changed("scores", "method == 'GMM-VRD'", accuracy=0.95)
    assert verdict("significantly", results) == "holds"
    results.scores.loc[results.scores["method"] == "Dynse", "accuracy"] = 0.94  # always second
    assert verdict("significantly", results) == "does not hold"


@pytest.mark.parametrize(
    ("words", "table", "rows", "value"),
    [
        ("best accuracy overall", "scores", "method == 'Dynse'", 0.8),
        ("five of the seven", "scores", "method == 'Dynse' and stream == 'Circles'", 0.8),
        ("five of the seven", "scores", "method == 'Dynse' and stream == 'NOAA'", 0.9),
        ("most stable", "scores", "method == 'Dynse'", 0.5),
        ("PAKDD", "scores", "method == 'Majority class'", 0.81),
        ("PAKDD", "scores", "method == 'Dynse' and stream == 'PAKDD'", 0.81),
        ("NOAA", "blocks", "method == 'Dynse'", 0.81),
        ("more competitive", "scores", "method == 'IGMM-CD' and stream == 'V5'", 0.4),
        ("best on ELEC", "scores", "method == 'Dynse' and stream == 'ELEC'", 0.9),
        ("SEA and SEARec", "scores", "method == 'Dynse' and stream == 'SEARec'", 0.7),
        ("Larger windows", "grids", "parameter == 'window_size' and value == 50", 0.8),
        ("Larger windows", "grids", "parameter == 'window_size' and value == 400", 0.78),
        ("hurt GMM-VRD", "grids", "value == 9 and stream == 'V5'", 0.81),
        ("hurt GMM-VRD", "grids", "value == 9 and stream == 'Sine2'", 0.79),
        ("Larger batches", "grids", "method == 'Dynse' and value == 400", 0.95),
        ("Larger batches", "grids", "method == 'Dynse' and value == 400", 0.79),
        ("help IGMM-CD", "grids", "value == 5", 0.71),
        ("virtual adaptation", "ablation", "change == 'No virtual adaptation'", 0.795),
        ("owes to retraining", "ablation", "change == 'No retraining' and run == 0", 0.85),
        ("detecting when", "ablation", "change == 'Timer for detector'", 0.8),
        ("kDN", "ablation", "change == 'No noise filter'", 0.8),
    ],
)
def test_one_failing_part_fails_its_claim(words, table, rows, value):
    assert verdict(words, changed(table, rows, accuracy=value)) == "does not hold"


@pytest.mark.parametrize("words", ["least at abrupt", "least at virtual"])
def test_degrading_less_than_one_rival_is_not_enough(words):
    results = changed("scores", "method == 'Dynse'", drop_at_drift=0.1)
    assert verdict(words, results) == "does not hold"


def test_only_claims_about_streams_that_were_not_fetched_go_untested():
    whole = made_up()
    scores = whole.scores[~whole.scores["stream"].isin(REAL)]
    findings = judge_claims(replace(whole, streams=whole.streams.drop(REAL), scores=scores))
    assert count_holding(findings, "as described") == (12, 12)
    assert findings["IGMM-CD is best on ELEC"]["as run"] == ("not tested", "This run lacks ELEC.")


@pytest.mark.parametrize(
    ("table", "rows", "renamed"),
    [
        ("scores", "stream == 'ELEC'", {"stream": "Elec"}),
        ("scores", "method == 'Majority class'", {"method": "Majority"}),
        ("ablation", "change == 'No retraining'", {"change": "Never retrained"}),
    ],
)
def test_a_missing_key_is_an_error(table, rows, renamed):
    with pytest.raises(LookupError, match="which the results"):
        judge_claims(changed(table, rows, **renamed))
