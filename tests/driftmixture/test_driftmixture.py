"""DriftMixture's parts against plain versions, and what the whole promises."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.special import softmax
from sklearn.metrics import roc_auc_score

from driftmix import (
    DriftMixture,
    load,
    make_changing_stream,
    make_stream,
    make_stress_stream,
    prequential,
    save,
    spoil,
)
from driftmix.core.measures import Predictions
from driftmix.driftmixture.changes import (
    error_rise,
    label_conflict,
    mean_shift,
    old_votes,
    share_shift,
)
from driftmix.driftmixture.components import Components, expand
from driftmix.driftmixture.memory import empty_memory
from driftmix.driftmixture.neighbours import vote
from driftmix.driftmixture.probit import Probit, probit_step
from driftmix.driftmixture.stack import calibrate, new_stack, stack_step
from driftmix.driftmixture.trees import BINS, LEAF, best_cut
from driftmix.streams.changes import CHANGES

seeds = st.integers(0, 999)
MODEL = DriftMixture(random_state=0)


@given(seeds, st.integers(0, 1), st.sampled_from([0.01, 0.1]))
def test_the_probit_update_matches_the_posteriors_moments(seed, label, noise):
    rng = np.random.default_rng(seed)
    mean, inputs, *root = rng.normal(size=(18, 16)).astype(np.float32)
    mean, covariance = mean / 6, np.dot(root, np.transpose(root)) / 40
    model = Probit(mean[None].copy(), covariance[None].copy(), np.ones(16, np.float32))
    probit_step(model, inputs, 2, label, noise, 0.0, np.empty(16, np.float32), out := np.empty(2))

    centre, variance = mean @ inputs, inputs @ covariance @ inputs
    scores = centre + np.sqrt(variance) * np.linspace(-9, 9, 4001)
    prior = softmax(-((scores - centre) ** 2) / (2 * variance))
    posterior = prior * (noise + (1 - 2 * noise) * stats.norm.cdf(scores * (1 - 2 * label)))
    posterior /= posterior.sum()
    assert out[0] == pytest.approx(prior @ stats.norm.cdf(scores), abs=1e-6)
    assert model.means[0] @ inputs == pytest.approx(posterior @ scores, abs=1e-5)
    expected = posterior @ (scores - posterior @ scores) ** 2
    assert inputs @ model.covariances[0] @ inputs == pytest.approx(expected, rel=1e-5)


@given(seeds, st.integers(1, 16))
def test_the_inputs_are_coordinates_and_gaussians(seed, size):
    centres = 2 * np.random.default_rng(seed).normal(size=(2, 16)).astype(np.float32)
    components = Components(np.arange(2), np.ones(2), centres, np.full(1, 0.7), size)
    inputs = np.float32([0, 0.5, -1, *np.zeros(size)])
    expand(components, np.empty(16, np.float32), inputs)
    densities = np.exp(-((centres.T[:size] - [0.5, -1]) ** 2).sum(axis=1) / 1.4)
    assert_allclose(inputs, [1, 0.5, -1, *densities], atol=1e-6)


def some_memory(rng, n):
    memory = empty_memory(n, 2, 2)
    memory.placed[:, :n], memory.labels[:] = rng.normal(size=(2, n)), rng.integers(3, size=n)
    return memory, memory.placed[:, :n].T.astype(float)


@given(seeds, st.integers(1, 400))
def test_the_neighbours_vote(seed, n):
    (memory, points), point = some_memory(np.random.default_rng(seed), n), np.float32([0.5, -1])
    vote(memory, n, point, 0.7, np.empty(256, np.float32), out := np.empty(3))
    distances = 0.007 + ((points - point) ** 2).sum(axis=1)
    weights = (distances * (1 + np.arange(n, 0, -1) / 100))[-256:] ** -4.0
    shares = weights / weights.sum()
    votes = 0.2 / 3 + np.bincount(memory.labels[-256:], 2 * shares * (shares > 0.02), 3)
    assert_allclose(out, votes / votes.sum(), atol=1e-6)


@given(seeds, st.integers(12, 90))
def test_the_conflict_of_new_labels_with_their_nearest_old_ones(seed, change):
    memory, points = some_memory(np.random.default_rng(seed), 120)
    distances = ((points[:, None] - points) ** 2).sum(axis=2) + np.diag(np.full(120, np.inf))
    nearest, y = 10 + distances[:, 10:change].argmin(axis=1), memory.labels
    gaps, differs = distances[np.arange(120), nearest], 1 * (y != y[nearest])
    excess = ((differs - differs[nearest]) * (gaps <= 4 * gaps[nearest]))[change:]
    expected = excess.sum() / np.sqrt(max(np.abs(excess).sum(), 1))
    assert label_conflict(memory, 10, change, 120) == pytest.approx(expected)


@given(seeds, st.integers(20, 100))
def test_the_votes_of_the_nearest_old_rows(seed, change):
    memory, points = some_memory(np.random.default_rng(seed), 120)
    distances = ((points[:, None] - points) ** 2).sum(axis=2) + np.diag(np.full(120, np.inf))
    voters = 10 + distances[10:, 10:change].argsort(axis=1)[:, :7]
    assert_array_equal(
        old_votes(memory, 10, change, 120, 5), np.eye(5)[memory.labels[voters]].sum(1)
    )


def test_the_evidence_for_a_new_share_is_a_likelihood_ratio_unless_labels_come_in_runs():
    labels = 1 * np.r_[np.arange(640) % 8 == 0, np.arange(128) % 2 == 0]
    ratio = stats.chi2_contingency([[80, 560], [64, 64]], False, "log-likelihood").statistic / 2
    assert share_shift(labels, 2) == pytest.approx((ratio, 128), rel=0.01)
    assert share_shift(np.repeat([0, 1], [640, 128]), 2)[0] < 2


@given(seeds, st.sampled_from([0.0, 1.0, 2.0]))
def test_the_stack_takes_a_kalman_step_along_the_gradient(seed, strange):
    shares = np.array([0.5, 0.3, 0.2])
    opinions = np.vstack([np.random.default_rng(seed).dirichlet(np.ones(3), size=4), shares])
    stack = new_stack(np.ones(4), np.array([0.0, 1, 0, 1]))._replace(counts=10 * shares - 1)
    start, out = stack.weights.copy(), np.empty(3)
    stack_step(stack, opinions.copy(), strange, 1, np.empty((2, 10)), out)
    parts = {0: [1, 0, 0], 1: [0.5, 0.5, 0], 2: [0, 0.5, 0.5]}[strange]

    def predict(weights, hedge=0.05):
        exponents = parts @ np.array([weights[:5], weights[5:], [0, 0.5, 0, 0.5, 0]])
        return (1 - hedge) * softmax(
            exponents @ np.log(opinions + 0.05 * np.sqrt(shares / 3))
        ) + hedge * shares

    gradient = np.array(
        [np.log(predict(start + h) / predict(start - h))[1] / 2e-6 for h in 1e-6 * np.eye(10)]
    )
    covariance = np.linalg.inv(np.eye(10) / 0.05 + np.outer(gradient, gradient))
    drift = 4e-4 * (1 - predict(start, 0)[1]) * np.repeat(parts[:2], 5)
    assert_allclose(out, predict(start))
    assert_allclose(stack.weights, start + covariance @ gradient, atol=1e-8)
    assert_allclose(stack.covariance, covariance + np.diag(drift), atol=1e-8)


@given(seeds)
def test_the_best_cut_is_the_best_on_its_grid(seed):
    rng = np.random.default_rng(seed)
    labels = rng.integers(3, size=60)
    column = np.float32(rng.normal(size=60) + labels)
    totals, histogram = np.bincount(labels).astype(float), np.zeros((3, BINS), np.int64)
    values = np.empty(60 + BINS, np.float32)
    fall, cut, mean = best_cut(column, np.arange(60), labels, totals, 0.3, values, histogram)
    assert mean == pytest.approx(column.mean(), abs=1e-5) and not histogram.any()

    def impurity(part):
        return len(part) - (np.bincount(part) ** 2).sum() / len(part)

    def fall_at(cut):
        return impurity(labels) - impurity(labels[column < cut]) - impurity(labels[column >= cut])

    grid = column.min() + np.ptp(column) / (BINS - 1.001) * (np.arange(1, BINS) - 0.3)
    best = max(fall_at(c) for c in grid if 2 <= sum(column < c) <= 58)
    assert_allclose([fall_at(cut), best], fall, atol=1e-4)


def test_a_trees_counts_are_those_of_the_rows_that_reach_each_node():
    X, y, _ = make_stress_stream("Rules", 0)
    state = DriftMixture(n_trees=1, random_state=0).fit(X[:800], y[:800])._state
    (variables,), (thresholds,), (left,), (counts,) = state.forest
    leaves = np.zeros(800, int)
    while (inner := variables[leaves] != LEAF).any():
        beyond = X[np.arange(800), variables[leaves]] > thresholds[leaves]
        leaves = np.where(inner, left[leaves] + beyond, leaves)
    assert len(set(leaves)) > 5
    assert_allclose(
        counts[np.unique(leaves)].sum(axis=1) - 4, np.unique(leaves, return_counts=True)[1]
    )


def test_the_error_scan_finds_the_change():
    errors = np.random.default_rng(0).random(600) < np.repeat([0.1, 0.6], [555, 45])
    ratio, lag = error_rise(errors.cumsum().astype(float), 0, 599)
    parts = [errors[1:-lag], errors[-lag:], errors[1:]]
    before, after, whole = (stats.bernoulli.logpmf(p, p.mean()).sum() for p in parts)
    assert abs(lag - 45) < 10
    assert ratio == pytest.approx(before + after - whole, abs=0.05)


@given(seeds)
def test_the_shift_statistic(seed):
    values = np.random.default_rng(seed).exponential(size=200)
    offsets, evidence = values - values.mean(), []
    for m in [32, 64, 96, 128]:
        excess = offsets[-m:].sum()
        lean = max(np.sum(offsets**3) / np.sum(offsets**2) * excess * (1 - m / 100), 0) / 3
        evidence.append(excess**2 / (2 * (offsets.var() * m * (1 - m / 200) + lean)))
    assert mean_shift(values) == pytest.approx(max(evidence))


@pytest.mark.parametrize("change", [change for change, kind in CHANGES.items() if kind])
def test_changes_are_reported_with_their_kind(change):
    X, y, drifts = make_changing_stream(change, 0)
    events = prequential(MODEL, X, y).events
    kinds = [set(events["kind"][events["row"].between(row, row + 200)]) for row in drifts]
    assert kinds.count({CHANGES[change]}) >= 8


def with_new_shares(before, after, distance):
    rng = np.random.default_rng(0)
    y = np.r_[rng.choice(len(before), 2000, p=before), rng.choice(len(after), 600, p=after)]
    return rng.normal(size=(len(y), 3)) + np.outer(y, [distance, 0, 0]), y


@pytest.mark.parametrize("distance", [0, 2])
@pytest.mark.parametrize(
    "shares",
    [([0.7, 0.3], [0.95, 0.05]), ([0.95, 0.05], [0.7, 0.3]), ([0.25] * 4, [0.5, 0.25, 0.25, 0])],
)
def test_new_shares_of_the_classes_are_one_real_event_without_variables(shares, distance):
    events = prequential(MODEL, *with_new_shares(*shares, distance)).events
    (event,) = events.query("kind == 'real'").itertuples()
    assert (event.what, event.variables) == ("class share", ())
    assert event.start == pytest.approx(2000, abs=64) and event.size == pytest.approx(0.25, abs=0.1)


@pytest.mark.parametrize("cut", [2050, 2200])
@pytest.mark.parametrize("what", ["class share", "rule"])
def test_a_real_event_outlives_saving(what, cut, tmp_path):
    X, y = with_new_shares([0.7, 0.3], [0.95, 0.05], 0)
    if what == "rule":
        y = np.r_[X[:2000, 0], X[2000:, 1]] > 0
    save(DriftMixture(random_state=0).fit(X[:cut], y[:cut]), tmp_path / "model")
    events = load(tmp_path / "model").partial_fit(X[cut:], y[cut:]).events_
    assert list(events["what"]) == [what]
    assert events.equals(DriftMixture(random_state=0).fit(X, y).events_)


def test_labels_in_runs_are_no_new_shares():
    rng = np.random.default_rng(0)
    y = np.cumsum(rng.random(10_000) < 0.01) % 2
    assert "class share" not in set(
        prequential(MODEL, rng.normal(size=(len(y), 2)), y).events["what"]
    )


def test_a_burst_of_errors_is_no_change_of_rule():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 3))
    y = (X[:, 0] > 0) ^ (rng.random(3000) < 0.07)
    y[2000:2007] = X[2000:2007, 0] < 0
    assert prequential(MODEL, X, y).events.empty


def test_the_size_of_a_change_of_rule_is_the_rise_in_the_models_errors():
    X, y, _ = make_changing_stream("swap", 0, n_concepts=2)
    result = prequential(MODEL, X, y)
    (event,), wrong = result.events.itertuples(), result.predictions != y
    usual = wrong[event.start - 500 : event.start].mean()
    assert event.size == pytest.approx(wrong[event.start : event.row + 1].mean() - usual)


def test_events_name_the_variables():
    X, y, _ = make_changing_stream("swap", 1, n_concepts=2)
    X[700:, 3] += 2
    events = DriftMixture(random_state=0).fit(pd.DataFrame(X, columns=list("abcde")), y).events_
    assert events["kind"].tolist() == ["virtual", "real"]
    assert events["variables"][0] == ("d",)
    assert {"a"} <= set(events["variables"][1]) <= {"a", "b"}


def test_a_real_event_names_both_rules_and_relevance_follows():
    X = np.random.default_rng(0).normal(size=(2400, 5))
    y = np.r_[X[:2000, 0] + X[:2000, 1], X[2000:, 3] + X[2000:, 4]] > 0
    result = prequential(MODEL, X, y)
    assert set(result.events["variables"].iloc[-1]) == {0, 1, 3, 4}
    assert result.model.relevance_[3:].min() > result.model.relevance_[:3].max()


def test_rows_that_move_towards_the_boundary_are_no_real_drift():
    real = 0
    for rng in map(np.random.default_rng, range(10)):
        X = rng.normal(size=(4000, 5))
        X[3000:, 0] *= 0.3
        y = rng.random(4000) < 1 / (1 + np.exp(-5 * X[:, 0]))
        real += "real" in set(prequential(MODEL, X, y).events["kind"])
    assert real <= 1


@pytest.mark.parametrize(
    ("scale", "shift", "share", "recall"), [(1, 8, 0.1, 0.9), (4, 0, 0.02, 0.5)]
)
def test_a_late_class_of_far_rows_is_learned(scale, shift, share, recall):
    rng = np.random.default_rng(0)
    X, new = rng.normal(size=(12_000, 10)), rng.random(12_000) < np.repeat([0, share], [4000, 8000])
    y = np.where(new, 2, X[:, 0] > 0)
    X[new] = scale * X[new] + shift
    assert prequential(MODEL, X, y).recall[2] > recall


def test_a_real_change_is_followed_although_the_inputs_jump():
    X = np.random.default_rng(0).normal(size=(3300, 5))
    y = (X[:, 0] + X[:, 1] > 0) ^ (np.arange(3300) >= 3000)
    X[3000:] *= 5
    assert prequential(MODEL, X, y, warmup=3000).accuracy > 0.88


def test_a_hundred_weak_variables_add_up():
    X = np.random.default_rng(0).normal(size=(4000, 100))
    assert prequential(MODEL, X, X.sum(axis=1) > 0).accuracy > 0.92


def test_bad_rows_are_recognised_in_sparse_data():
    X = 1.0 * (np.random.default_rng(0).random((2000, 10)) < 0.1)
    model = DriftMixture(random_state=0).fit(X, X[:, 0])
    assert model.contamination_proba(np.full((1, 10), 1e3)) > 0.99
    assert model.contamination_proba(X).mean() < 0.05


def test_the_calibration_error():
    proba = np.array([[0.95, 0.05], [0.95, 0.05], [0.35, 0.65], [0.35, 0.65]])
    result = Predictions(np.array([0, 1, 1, 1]), proba.argmax(axis=1), proba, np.arange(2), 0)
    assert result.calibration_error == pytest.approx((0.45 + 0.35) / 2)


@pytest.mark.parametrize("draw", ["normal", "lognormal", "standard_cauchy", "poisson"])
def test_a_stationary_stream_is_quiet(draw):
    rng = np.random.default_rng(0)
    X = np.c_[getattr(rng, draw)(size=(30_000, 4)), rng.random(30_000) < 0.01]
    y = (X[:, 0] > X[:, 1]) ^ (rng.random(30_000) < 0.1)
    assert len(prequential(MODEL, X, y).events) <= 1


def test_noise_variables_and_bad_rows_are_recognised():
    X, y, _ = make_stream("Sine1", 0)
    X, bad = spoil(X[:1900], random_state=0)
    model = DriftMixture(random_state=0).fit(X, y[:1900])
    assert model.relevance_[:2].min() > 4 * model.relevance_[2:].max()
    assert np.mean((model.contamination_proba(X) > 0.5) == bad) > 0.99
    clean = np.random.default_rng(0).normal(size=(1000, 3))
    assert model.fit(clean, y[:1000]).contamination_proba(clean).mean() < 0.02
    assert model.contamination_proba([[30, 0, 0]]) > 0.9


def test_variables_that_matter_only_jointly():
    X, y, _ = make_stress_stream("XOR", 0)
    result = prequential(MODEL, X[:4000], y[:4000], warmup=2000)
    assert set(np.argsort(result.model.relevance_)[-2:]) == {0, 1}
    assert result.accuracy > 0.9


def test_units_do_not_matter():
    X, y, _ = make_stream("SEA", 0)
    scaled = prequential(MODEL, X * [2.0**-60, 2.0**40, 1], y)
    assert_array_equal(scaled.probabilities, prequential(MODEL, X, y).probabilities)


def test_missing_values_and_late_labels_cost_little():
    X, y, _ = make_stream("V5", 0)
    holes = np.c_[
        np.where(np.random.default_rng(0).random(X.shape) < 0.05, np.nan, X), X[:, 0] * np.nan
    ]
    full = prequential(MODEL, X, y).accuracy
    assert prequential(MODEL, holes, y).accuracy > full - 0.04
    assert prequential(MODEL, X, y, delay=50, label_share=0.3).accuracy > full - 0.05


def test_probabilities_are_calibrated():
    X, y, _ = make_stream("Circles", 0)
    chance = prequential(MODEL, X, y).probabilities[200:, 1]
    bins = (
        pd.DataFrame({"said": chance, "was": y[200:]})
        .groupby(pd.qcut(chance, 8), observed=True)
        .mean()
    )
    assert_allclose(bins["said"], bins["was"], atol=0.05)
    assert roc_auc_score(y[200:], chance) > 0.85


def test_long_streams_in_chunks_with_late_classes_keep_a_bounded_state():
    X, y, _ = make_stream("V9", 0)
    y = np.where((np.arange(len(y)) > 5000) & (X[:, 0] > 5), 3, y)
    whole, chunked = (DriftMixture(history_size=2048, random_state=0) for _ in range(2))
    whole, sizes = whole.fit(X, y), []
    for rows in np.array_split(np.arange(len(y)), 23):
        sizes.append(len(pickle.dumps(chunked.partial_fit(X[rows], y[rows])._state)))
    assert_array_equal(chunked.predict_proba(X), whole.predict_proba(X))
    assert chunked.events_.equals(whole.events_)
    assert sizes[-1] == sizes[-8]
    assert whole.weights_ @ whole.means_ == pytest.approx(X[-1000:].mean(axis=0), abs=0.2)


@given(seeds)
def test_calibration_is_a_power_that_follows_the_gradient(seed):
    proba, stack = np.random.default_rng(seed).dirichlet(np.ones(3)), new_stack(*np.ones((2, 4)))
    stack.sharpness[0] = 0.8
    calibrate(stack, 1, out := proba.copy())
    low, high = (np.log(softmax(power * np.log(proba))[1]) for power in (0.8 - 1e-6, 0.8 + 1e-6))
    assert_allclose(out, softmax(0.8 * np.log(proba)))
    assert stack.sharpness[0] == pytest.approx(0.8 + 0.002 * (high - low) / 2e-6)


def test_what_was_asked_before_never_changes_what_is_learned():
    rng = np.random.default_rng(0)
    X, y = 1.0 * rng.integers(2, size=(700, 2)), rng.integers(3, size=700)  # rows often repeat
    whole = prequential(DriftMixture(delay=0, random_state=0), X, y)
    model = DriftMixture(delay=0, random_state=0).fit(X[:20], y[:20])
    for row in range(20, len(y)):
        assert_array_equal(model.predict_proba(X[[row]])[0], whole.probabilities[row])
        if row % 3 == 0:
            model.predict(X[[row - 1]])
        if row % 100 == 0:
            model = pickle.loads(pickle.dumps(model))
        model.partial_fit(X[[row]], y[[row]])


@pytest.mark.parametrize("ending", ["events", "chunk", "saved"])
def test_rows_learned_one_at_a_time_give_the_same_events(ending, tmp_path):
    X, y, _ = make_changing_stream("level", 0, n_concepts=2)
    whole, model = prequential(MODEL, X, y).events, DriftMixture(random_state=0)
    last = whole["row"][0] + 1  # the monitor has yet to see the rows that show the change
    for row in range(last):
        model.partial_fit(X[[row]], y[[row]])
    before = pickle.dumps(model)
    assert model._reporter.watch.n_rows < last and len(model.predict(X[:50])) == 50
    assert pickle.dumps(model) == before
    if ending == "chunk":
        model.partial_fit(X[last : last + 5], y[last : last + 5])
    if ending == "saved":
        save(model, tmp_path / "model")
        model = load(tmp_path / "model")
    assert model.events_.equals(whole[:1])
