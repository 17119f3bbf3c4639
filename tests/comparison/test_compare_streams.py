import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from sklearn import metrics
from sklearn.linear_model import SGDClassifier

from driftmix import GMMVRD, MajorityClass, PreviousLabel, compare_streams, prequential, seed_for

WARMUP = 20


def draw(run, n_rows=80):
    rng = np.random.default_rng(run)
    y = rng.integers(2, size=n_rows)
    return rng.normal(size=(n_rows, 2)) + y[:, None], np.array(["no", "yes"])[y]


def plain_loop(model, X, y, delay=0):
    """The predictions of the scored rows."""
    predictions = []
    for row in range(len(y)):
        if row >= WARMUP:
            predictions.append(model.predict(X[[row]])[0])
        if row >= delay:
            model.partial_fit(X[[row - delay]], y[[row - delay]], classes=np.unique(y))
    return np.array(predictions)


def compare(methods, stream, **options):
    return compare_streams(methods, {"s": stream}, warmup=WARMUP, **options)


@pytest.mark.parametrize("delay", [0, 7])
def test_every_measure_equals_that_of_a_plain_loop(delay):
    X, y = draw(0)
    options = {"delay": delay, "block_size": 30, "keep_predictions": True}
    result = compare({"SGD": SGDClassifier()}, (X, y), **options)
    said, truth = plain_loop(SGDClassifier(random_state=0), X, y, delay), y[WARMUP:]
    expected = {
        "accuracy": metrics.accuracy_score(truth, said),
        "balanced_accuracy": metrics.balanced_accuracy_score(truth, said),
        "kappa": metrics.cohen_kappa_score(truth, said),
        "recall_yes": metrics.recall_score(truth, said, pos_label="yes"),
    }
    assert result.scores.loc[0, list(expected)].to_dict() == pytest.approx(expected)
    assert result.predictions["prediction"][WARMUP:].tolist() == said.tolist()
    assert result.parts["accuracy"].tolist() == (said == truth).reshape(2, 30).mean(1).tolist()


def test_a_late_label_is_not_seen_early():
    X, y = draw(0)
    result = compare({"previous": PreviousLabel()}, (X, y), delay=5)
    assert result.scores["accuracy"].item() == np.mean(y[WARMUP:] == y[WARMUP - 6 : -6])


@pytest.mark.parametrize("seed", [None, 7, np.int64(7)])
def test_each_run_has_its_own_seed_and_draw_and_the_sd_is_over_runs(seed):
    result = compare({"GMM-VRD": GMMVRD(20)}, draw, runs=3, seed=seed)
    seeds = [run if seed is None else seed_for(7, "s", run, "model") for run in range(3)]
    expected = [
        prequential(GMMVRD(20, random_state=own), *draw(run), warmup=WARMUP).accuracy
        for run, own in enumerate(seeds)
    ]
    assert result.scores["accuracy"].tolist() == expected
    summary = result.summary().loc[0, ["runs", "accuracy", "accuracy_sd"]]
    assert summary.tolist() == pytest.approx([3, np.mean(expected), np.std(expected, ddof=1)])


def test_a_given_seed_stays_and_the_given_model_is_not_fitted():
    model, seen = SGDClassifier(random_state=5), []
    compare({"SGD": model}, draw(0), runs=2, extra=lambda r, _: seen.append(r.model) or {})
    assert [own.random_state for own in seen] == [5, 5] and not hasattr(model, "coef_")


def test_a_gap_gets_the_latest_value_and_never_a_later_one():
    X, y = draw(0)
    holed, filled = X.copy(), X.copy()
    holed[0, 1], holed[30:60, 0] = np.nan, np.nan
    filled[0, 1], filled[30:60, 0] = 0, X[29, 0]
    result = compare({"SGD": SGDClassifier()}, (pd.DataFrame(holed), y), keep_predictions=True)
    expected = plain_loop(SGDClassifier(random_state=0), filled, y)
    assert result.predictions["prediction"][WARMUP:].tolist() == expected.tolist()


def test_a_failure_stops_the_comparison_or_is_listed():
    methods, streams = {"majority": MajorityClass()}, {"long": draw(0), "short": draw(0, WARMUP)}
    with pytest.raises(ValueError, match="MajorityClass on short: warmup"):
        compare_streams(methods, streams, warmup=WARMUP)
    result = compare_streams(methods, streams, warmup=WARMUP, skip_failures=True)
    assert result.scores["data"].tolist() == ["long"]
    assert result.failures["data"].tolist() == ["short"]
    assert "majority failed on short" in repr(result)
    assert "failed on long" in repr(compare_streams(methods, streams, skip_failures=True))


def test_workers_caches_and_other_entries_change_no_result(tmp_path):
    methods, streams = {"GMM-VRD": GMMVRD(20), "SGD": SGDClassifier()}, {"a": draw(8), "b": draw(9)}

    def scores(methods, streams, **running):
        result = compare_streams(methods, streams, runs=2, seed=1, warmup=WARMUP, **running)
        return result.scores.set_index(["data", "method", "run"]).drop(columns="cpu_seconds")

    plain = scores(methods, streams)
    for _ in ["computed", "cached"]:
        assert_frame_equal(
            scores(methods, streams, n_jobs=2, cache=tmp_path), plain, check_exact=True
        )
    alone = scores({"GMM-VRD": GMMVRD(20)}, {"b": draw(9)})
    assert_frame_equal(alone, plain.loc[alone.index, alone.columns], check_exact=True)


@pytest.mark.parametrize(
    ("methods", "streams", "options", "message"),
    [
        ([GMMVRD()], {"s": draw(0)}, {}, "methods as a dict"),
        ({"m": GMMVRD()}, draw(0), {}, "data as a dict"),
        ({"m": GMMVRD()}, {"s": draw(0)[0]}, {}, r"pair \(X, y\)"),
        ({"m": GMMVRD()}, {"s": draw(0)}, {"runs": 0}, "runs must be"),
        ({"m": GMMVRD()}, {"s": draw(0)}, {"seed": 0.5}, "seed must be"),
    ],
)
def test_a_slip_is_named(methods, streams, options, message):
    with pytest.raises(ValueError, match=message):
        compare_streams(methods, streams, **options)
