from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from driftmix import ContaminatedDA, DriftMixture, HeadlongDA, load, prequential, save
from driftmix.river import RiverAdapter

RNG = np.random.default_rng(0)
Y = RNG.integers(2, size=120)
TABLE = pd.DataFrame(
    {
        "size": (RNG.normal(size=120) + Y).round(2),
        "site": np.where(Y, "north", RNG.choice(["south", "7"], 120, p=[0.8, 0.2])),
        "open": RNG.random(120) < 0.5,
        "grade": pd.Categorical(RNG.integers(3, size=120)),
    }
)
FORMS = {
    "pandas": lambda X: X,
    "objects": lambda X: X.astype(object),
    "polars": lambda X: pl.DataFrame(X.to_dict("list")),
    "array": lambda X: X.to_numpy(object),
    "lists": lambda X: X.to_numpy(object).tolist(),
}
WRONG = [("size", "ERR"), ("site", 1), ("site", True), ("open", "True"), ("grade", "1")]


@pytest.fixture(params=FORMS)
def form(request):
    return FORMS[request.param]


@pytest.fixture
def model(form, tmp_path):
    save(DriftMixture(random_state=0).fit(form(TABLE), Y), tmp_path / "model")
    return load(tmp_path / "model")


@pytest.mark.parametrize("n_rows", [1, 9])
def test_a_column_of_another_type_is_refused(model, form, n_rows):
    for name, cell in WRONG:
        rows = form(TABLE[:n_rows].assign(**{name: cell}))
        with pytest.raises(ValueError, match=r"Column .* holds"):
            model.predict(rows)
        with pytest.raises(ValueError, match=r"Column .* holds"):
            model.partial_fit(rows, Y[:n_rows])


@pytest.mark.parametrize("n_rows", [1, 9])
def test_other_spellings_of_a_type_match(model, form, n_rows):
    rows = TABLE[TABLE["site"] == "7"][:n_rows]
    expected = DriftMixture(random_state=0).fit(TABLE, Y).predict_proba(rows)
    for changed in [
        rows.assign(size=[Decimal(str(size)) for size in rows["size"]]),
        rows.astype({"site": "category", "open": int, "grade": int}),
        rows.astype({"grade": float}).astype({"grade": "category", "open": "boolean"}),
    ]:
        assert_allclose(model.predict_proba(form(changed)), expected)
    for name in TABLE:
        gaps = [model.predict_proba(form(rows.assign(**{name: gap}))) for gap in (None, np.nan)]
        assert_array_equal(*gaps)


@pytest.mark.parametrize("n_rows", [1, 9])
def test_the_first_values_settle_the_type_of_an_empty_column(form, n_rows):
    empty = TABLE[:20].assign(size=None, site=np.nan)
    model = DriftMixture(random_state=0).fit(form(empty), Y[:20])
    model.partial_fit(form(TABLE[Y == 1][:n_rows]), [1] * n_rows)
    for name, cell in WRONG:
        with pytest.raises(ValueError, match=r"Column .* holds"):
            model.predict(form(TABLE[:1].assign(**{name: cell})))


def test_an_array_may_hold_the_gap_of_pandas():
    model = HeadlongDA().fit(TABLE[["size"]].to_numpy(), Y)
    expected = model.predict_proba([[np.nan], [1.0]])
    assert_array_equal(model.predict_proba(np.array([[pd.NA], [1.0]])), expected)
    with pytest.raises(ValueError, match="'ERR'"):
        model.transform([["ERR"], [1.0]])


def test_river_rows_keep_their_types():
    rows, adapter = TABLE.to_dict("records"), RiverAdapter(DriftMixture(random_state=0))
    rows[0] |= {"size": None, "site": None}
    rows[1] |= {"site": "north"}
    for row, label in zip(rows, Y, strict=True):
        adapter.learn_one(row, label)
    table = pd.DataFrame(rows).sort_index(axis=1)
    expected = DriftMixture(random_state=0).fit(table, Y).predict_proba(table[5:6])[0]
    assert_allclose([adapter.predict_proba_one(rows[5])[label] for label in (0, 1)], expected)
    for name, cell in WRONG:
        with pytest.raises(ValueError, match=f"Column '{name}' holds"):
            adapter.predict_one(rows[5] | {name: cell})


@pytest.mark.parametrize("kind", [ContaminatedDA, HeadlongDA, DriftMixture])
def test_every_model_takes_decimals_and_explains_words_and_lazy_frames(kind):
    floats = pl.DataFrame(TABLE[["size"]])
    decimals = floats.cast(pl.Decimal(8, 2))
    model = kind().fit(decimals, Y)
    assert_allclose(model.predict_proba(decimals), model.predict_proba(floats))
    with pytest.raises(ValueError, match="'size' holds text such as 'ERR'"):
        model.predict(pd.DataFrame({"size": [1.5, "ERR"]}))
    for use in [
        model.predict,
        lambda X: kind().fit(X, Y),
        lambda X: prequential(DriftMixture(), X, Y),
    ]:
        with pytest.raises(ValueError, match=r"LazyFrame.*collect"):
            use(floats.lazy())


@pytest.mark.parametrize("n_rows", [1, 9])
@pytest.mark.parametrize("kind", [ContaminatedDA, HeadlongDA, DriftMixture])
def test_booleans_are_refused_in_a_continuous_column(kind, n_rows, tmp_path):
    for form in FORMS["pandas"], pd.DataFrame.to_numpy:
        save(kind().fit(form(TABLE[["size"]]), Y), tmp_path / "model")
        model = load(tmp_path / "model")
        for own in model, getattr(model, "selected_model_", model):
            with pytest.raises(ValueError, match="holds booleans"):
                own.predict(form(TABLE[["size"]][:n_rows] > 0))


@pytest.mark.parametrize("code", [-9999, 65535, 9.9e37, 1.797e308])
@pytest.mark.parametrize("kind", [HeadlongDA, DriftMixture])
def test_a_code_that_is_first_met_in_new_rows_is_a_gap(kind, code, tmp_path):
    save(kind().fit(TABLE[["size"]].to_numpy(), Y), tmp_path / "model")
    model = load(tmp_path / "model")
    for own in model, getattr(model, "selected_model_", model):
        gap = own.predict_proba([[np.nan]])[0]
        assert_allclose(own.predict_proba([[code]])[0], gap)
        assert_allclose(own.predict_proba([[code], [1]])[0], gap)
        assert not np.allclose(own.predict_proba([[-4321.5]])[0], gap)
