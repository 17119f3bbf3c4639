import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_digits, load_iris, load_wine
from sklearn.metrics import adjusted_rand_score

from driftmix.app.reports.replicates import find_groups
from driftmix.app.tables.reading import Table


def groups_of(X, y):
    return find_groups(Table(pd.DataFrame(X), pd.Series(y), np.arange(len(y)), []))


@pytest.mark.parametrize("scatter", [0.4, 0.7])
@pytest.mark.parametrize("counts", [[4] * 30, [2] * 50, [1, 2, 3, 5, 8] * 6])
def test_loose_replicates_are_found_in_any_order(counts, scatter):
    rng = np.random.default_rng(0)
    sample = rng.permutation(np.repeat(range(len(counts)), counts))
    X = rng.normal(size=(len(counts), 40))[sample] + scatter * rng.normal(size=(len(sample), 40))
    assert adjusted_rand_score(sample, groups_of(X, sample % 2)) > 0.95


def test_a_long_table_of_ordinary_rows_is_spared_the_search_of_all_pairs(monkeypatch):
    monkeypatch.delattr("driftmix.app.reports.replicates._clearest_clumps")
    y = np.arange(3000) % 2
    assert groups_of(np.random.default_rng(0).normal(size=(3000, 5)) + y[:, None], y) is None


@pytest.mark.parametrize("source", [load_iris, load_wine, load_digits, load_breast_cancer])
def test_ordinary_tables_have_no_replicates(source):
    assert groups_of(*source(return_X_y=True)) is None
