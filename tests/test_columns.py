import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression

import driftmix as dm
from driftmix.river import RiverAdapter

y = np.arange(120) % 2
X = np.random.default_rng(0).normal(size=(120, 3)) + np.outer(y, [3, 0, 0])
TEXT = pd.DataFrame(X, columns=list("abc"))
NAMES = [
    [0, 1, 2],
    [1100, 1102, 1104],
    [0.5, 1.5, 2.5],
    [("a", 1), ("a", 2), ("b", 1)],
    ["a", 1, 2.5],
]
KINDS = [dm.HeadlongDA, dm.ContaminatedDA, dm.MajorityClass]
METHODS = ["predict", "transform", "contamination_proba"]


@pytest.fixture(params=[*NAMES, "polars", "pyarrow"], ids=str)
def frames(request):
    """A table, and the same with its columns reversed."""
    if isinstance(request.param, list):
        frame = pd.DataFrame(X, columns=request.param)
        return frame, frame.iloc[:, ::-1]
    convert = pa.table if request.param == "pyarrow" else pytest.importorskip("polars").from_pandas
    return convert(TEXT), convert(TEXT.iloc[:, ::-1])


@pytest.mark.parametrize("kind", KINDS)
def test_reordered_and_renamed_columns_are_refused(kind, frames):
    model, plain = kind().fit(frames[0], y), kind().fit(X, y)
    for name in [name for name in METHODS if hasattr(model, name)]:
        assert_array_equal(getattr(model, name)(frames[0]), getattr(plain, name)(X))
        with pytest.raises(ValueError, match="same order"):
            getattr(model, name)(frames[1])
        with pytest.raises(ValueError, match="names unseen"):
            getattr(model, name)(TEXT.add_prefix("new"))


def test_a_second_table_must_have_the_same_order(frames):
    first, second = frames
    for call in [
        lambda: dm.ContaminatedDA().fit(first, y, X_unlabelled=second),
        lambda: dm.HeadlongDA("validation").fit(first, y, X_val=second, y_val=y),
        lambda: dm.MajorityClass().fit(first, y).partial_fit(second, y),
        lambda: dm.prequential_chunks(dm.MajorityClass(), [(first, y), (second, y)]),
    ]:
        with pytest.raises(ValueError, match="same order"):
            call()


def test_prequential_takes_any_frame(frames):
    for model in [dm.Dynse(random_state=0), dm.as_stream_classifier(LogisticRegression())]:
        named, plain = (dm.prequential(model, table, y, 60) for table in [frames[0], X])
        assert_allclose(named.probabilities, plain.probabilities, atol=1e-12)


def test_the_selected_model_picks_its_columns_by_name(frames):
    model = dm.HeadlongDA().fit(frames[0], y).selected_model_
    assert_array_equal(model.predict_proba(frames[1]), model.predict_proba(X[:, :1]))
    with pytest.raises(ValueError, match="names"):
        model.predict(TEXT.add_prefix("new"))


def test_a_number_matches_its_text():
    frame = pd.DataFrame(X, columns=NAMES[1])
    model = dm.ContaminatedDA().fit(frame, y)
    assert_array_equal(model.predict(frame.rename(columns=str)), model.predict(X))


@pytest.mark.parametrize("names", NAMES, ids=str)
def test_rivers_keys_are_matched_by_name(names):
    model = dm.Dynse(random_state=0).fit(pd.DataFrame(X, columns=names), y)
    for adapter in [RiverAdapter(model), RiverAdapter(model, features=names[::-1])]:
        rows = [dict(zip(names[::-1], x[::-1], strict=True)) for x in X.tolist()]
        assert [adapter.predict_one(x) for x in rows] == model.predict(X).tolist()


def with_levels(levels):
    frame = TEXT.rename(columns={"a": f"depot={levels[-1]}"})
    frame.attrs["levels"] = {"depot": levels}
    return frame


@pytest.mark.parametrize("levels", [["east", "south"], ["south", "north"], ["south"]])
def test_other_levels_are_refused(levels):
    first, later = with_levels(["north", "south"]), with_levels(levels)
    model = dm.HeadlongDA().fit(first, y)
    for refusing in [model, model.selected_model_]:
        with pytest.raises(ValueError, match=rf"{levels[0]}.*read_table\(like=X\)"):
            refusing.predict(later)
    assert len(dm.HeadlongDA().fit(first[["b"]], y).predict(later[["b"]])) == len(y)


@pytest.mark.parametrize("kind", KINDS)
def test_labels_in_another_order_than_the_rows_are_refused(kind):
    with pytest.raises(ValueError, match="different orders"):
        kind().fit(TEXT[::-1], pd.Series(y))
    assert kind().fit(TEXT[20:], pd.Series(y[20:])).n_features_in_ == 3


@pytest.mark.parametrize("kinds", [["bool", "int8"], ["str", "float32"], ["category", "Int64"]])
def test_a_lone_row_of_mixed_types_is_read_as_it_is_among_others(kinds):
    first = y if kinds[0] == "bool" else np.array(["red", "blue"])[y]
    frame = TEXT.assign(b=first, c=np.arange(120)).astype(dict(zip("bc", kinds, strict=True)))
    model = dm.DriftMixture(random_state=0).fit(frame, y)
    alone = [model.predict_proba(frame[row : row + 1])[0] for row in range(5)]
    assert_array_equal(alone, model.predict_proba(frame[:5]))


@pytest.mark.parametrize(
    ("cell", "fault"),
    [(np.inf, "holds inf"), (1e101, "beyond"), ("1.5", "as text"), (pd.Timestamp(0), "encode")],
)
def test_a_lone_row_is_checked_like_any_other(cell, fault):
    model = dm.DriftMixture(random_state=0).fit(TEXT, y)
    with pytest.raises(ValueError, match=fault):
        model.partial_fit(TEXT[:1].assign(b=cell), pd.Series([1]))
    assert model.n_rows_seen_ == len(y)
