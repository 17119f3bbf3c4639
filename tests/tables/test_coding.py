"""Later files and chunks are coded as the whole first file is."""

import json

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal, assert_series_equal

from driftmix import read_chunks, read_table

pytestmark = pytest.mark.filterwarnings("ignore::driftmix.TableWarning")
OLD = pd.DataFrame(
    {
        "load": [1.5, 0.25, 3.0] * 4,
        "depot": ["north", "south", "west"] * 4,
        "y": ["late", "fine"] * 6,
    }
)


def test_a_later_file_gets_the_columns_and_coding_of_the_first(saved):
    X, _ = read_table(saved(OLD))
    assert json.loads(json.dumps(X.attrs))["levels"] == {"depot": ["north", "south", "west"]}
    path = saved("Depot;extra;load\nNORTH;7;1,5\n", "new.csv")
    new, y = read_table(path, like=X[5:])
    assert_frame_equal(new, X[:1])
    assert y is None
    assert new.attrs == X.attrs
    assert_frame_equal(next(read_chunks(path, like=X))[0], new)
    assert list(read_table(path, like=X[["depot=west", "load"]])[0]) == ["depot=west", "load"]


def test_later_labels_are_spelt_as_the_first(saved):
    X, _ = read_table(saved(OLD))
    assert read_table(saved("y,load,depot\nLate,1,west\n"), like=X)[1].tolist() == ["late"]
    new, y = read_table(saved("load,depot,y\n1,west,\n,,?\n"), like=X)
    assert (len(new), y) == (2, None)
    for text in ["load,depot,y\n1,west,late\n2,west,\n", "load,depot\n1,west\n2,west\n"]:
        assert len(read_table(saved(text), like=X, ignore="y")[0]) == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [("load\n1\n", "lacks 'depot'"), ("load,depot\n1,east\n", "Row 2 has 'east'")],
)
def test_a_later_file_that_does_not_fit_is_refused(saved, text, message):
    with pytest.raises(ValueError, match=message):
        read_table(saved(text, "new.csv"), like=read_table(saved(OLD))[0])


@pytest.mark.parametrize("late", ["2.5,pink,1,7", "2.5,RED,unknown,7", "2.5,red,,7"])
@pytest.mark.parametrize("held", [100, 10**6])
def test_chunks_are_read_as_the_whole_file_is(saved, monkeypatch, late, held):
    rows = "1.5,red,0,\n0.5,blue,1,\n" * 50
    path = saved(f"a,c,y,rare\n{rows}{late}\n{rows}Total,,100,7\n")
    X, y = read_table(path, "y")
    monkeypatch.setattr("driftmix.app.tables.blocks.GROUP_CELLS", held)
    chunks = list(read_chunks(path, "y", chunk_size=30))
    assert_frame_equal(pd.concat(part for part, _ in chunks), X)
    assert_series_equal(pd.concat(labels for _, labels in chunks), y)
    assert_frame_equal(read_table(path, "y")[0], X)
    assert X.index[-1] == 200
