import numpy as np
import pandas as pd
import pytest

from driftmix.reports.rows import find_groups, in_time_order
from driftmix.tables.reading import read_with_notes

RNG = np.random.default_rng(0)
HOURS = pd.date_range("2025-03-01", periods=600, freq="h")
ROWS = pd.DataFrame({"x": RNG.normal(size=600), "state": RNG.choice(["on", "off"], 600)})


@pytest.fixture
def read(tmp_path):
    def read(table, **options):
        table.to_csv(tmp_path / "t.csv", index=False)
        return read_with_notes(tmp_path / "t.csv", "state", **options)

    return read


@pytest.mark.parametrize("pattern", ["%Y-%m-%d %H:%M", "%d.%m.%Y %H:%M", "%m/%d/%Y %I:%M %p"])
@pytest.mark.parametrize("arrange", [lambda t: t.sort_values("state"), lambda t: t[::-1]])
def test_rows_are_put_in_the_order_of_their_times(read, pattern, arrange):
    table = in_time_order(read(arrange(ROWS.assign(when=HOURS.strftime(pattern)))))
    assert table.X["x"].tolist() == pytest.approx(ROWS["x"].tolist())
    assert table.y.tolist() == ROWS["state"].tolist() and "were put" in table.notes[-1]


@pytest.mark.parametrize("keys", [["state"], ["day", "state"]])
def test_rows_of_one_day_do_not_stay_sorted_by_label(read, keys):
    y = in_time_order(read(ROWS.assign(day=HOURS.date).sort_values(keys))).y
    assert np.mean(y == y.shift()) < 0.6


def test_rows_of_one_day_otherwise_keep_their_order(read):
    assert in_time_order(read(ROWS.assign(day=HOURS.date))).rows.tolist() == list(range(2, 602))


def test_a_file_sorted_by_label_needs_a_column_that_orders_it(read):
    by_label = ROWS.assign(step=ROWS.index / 2).sort_values("state")
    with pytest.raises(ValueError, match="sorted by 'state'"):
        in_time_order(read(by_label.drop(columns="step")))
    assert in_time_order(read(by_label, time="step"), "step").y.tolist() == ROWS["state"].tolist()


def test_two_time_columns_are_asked_about(read):
    with pytest.raises(ValueError, match="--time"):
        in_time_order(read(ROWS.assign(a=HOURS, b=HOURS[::-1]).sort_values("state")))


def test_groups_come_from_a_name_a_repeated_identifier_or_copies(read):
    samples = ROWS[:40].assign(jar=[f"J{i}" for i in range(40)])
    copies = pd.concat([samples] * 3)
    replicates = copies.assign(x=copies["x"] + RNG.normal(size=120) / 100)
    assert find_groups(read(samples)) is None
    for table in [replicates, copies.drop(columns="jar")]:
        assert find_groups(read(table)).tolist() == list(range(40)) * 3
    table = read(replicates.assign(day=np.arange(120) % 6), group="day")
    assert find_groups(table, "day").tolist() == list(range(6)) * 20
