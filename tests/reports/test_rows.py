import numpy as np
import pandas as pd
import pytest

from driftmix.app.reports.replicates import find_groups
from driftmix.app.reports.rows import in_time_order
from driftmix.app.tables.reading import read_with_notes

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


WINTER = pd.date_range("2024-12-20", periods=600, freq="h")
SHUFFLED = RNG.permutation(600)


def parts(*names):
    return {name: getattr(WINTER, name) for name in names}


@pytest.mark.parametrize(
    "columns",
    [
        parts("year", "month", "day", "hour"),
        parts("month", "day", "hour"),
        parts("month"),
        {"year": 2020 + np.arange(600) // 52, "week": np.arange(600) % 52 + 1},
        {"Year": WINTER.year, "Month": WINTER.strftime("%b"), "Day": WINTER.day},
        {"date": WINTER.strftime("%d %b %H:%M")},
        {"time": WINTER.strftime("%H:%M")},
        {"date_of_birth": WINTER[SHUFFLED]},
        {"ExpiryDate": WINTER[::-1]},
        {"timestamp": WINTER, "last_service": WINTER[SHUFFLED]},
    ],
)
def test_only_a_rows_own_time_changes_the_order(read, columns):
    table = in_time_order(read(ROWS.assign(**columns)))
    assert table.rows.tolist() == list(range(2, 602)) and list(table.X) == ["x"]


@pytest.mark.parametrize(
    "names", [("year", "month", "day", "hour"), ("year", "day_of_year", "hour")]
)
def test_a_time_in_parts_orders_the_rows(read, names):
    table = in_time_order(read(ROWS.assign(**parts(*names)).iloc[SHUFFLED]))
    assert table.times.iloc[:, 0].tolist() == WINTER.tolist()


def test_a_date_in_parts_is_joined_with_its_time_of_day(read):
    columns = parts("year", "month", "day") | {"time": WINTER.strftime("%H:%M")}
    table = in_time_order(read(ROWS.assign(**columns).iloc[SHUFFLED]))
    assert table.times.iloc[:, 0].tolist() == WINTER.tolist()


def test_a_doubtful_order_is_asked_about(read):
    wrapping = {"time": (np.arange(600) + 700) % 1000}
    for columns in [{"last_service": WINTER[SHUFFLED]}, wrapping]:
        with pytest.raises(ValueError, match="--time"):
            in_time_order(read(ROWS.assign(**columns)))
    clock = pd.date_range("2025-01-01", periods=600, freq="2min").strftime("%H:%M")
    with pytest.raises(ValueError, match="not clear"):
        in_time_order(read(ROWS.assign(time=clock).sort_values(["state", "time"])))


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


BY_LABEL = ROWS.sort_values("state")
BATCHES = pd.concat([ROWS[:300].sort_values("state"), ROWS[300:].sort_values("state")])


@pytest.mark.parametrize("extra", [{}, {"date": "2025-03-01"}])
@pytest.mark.parametrize("table", [pd.concat([BY_LABEL, BY_LABEL[:1]]), BATCHES])
def test_a_nearly_sorted_file_is_refused(read, table, extra):
    with pytest.raises(ValueError, match="sorted by 'state'"):
        in_time_order(read(table.assign(**extra)))


def test_nearly_sorted_days_are_shuffled(read):
    days = ROWS.assign(day=HOURS.date)
    stray = days.sort_values(["day", "state"]).iloc[[*range(1, 24), 0, *range(24, 600)]]
    for table in [stray, pd.concat([days[i::2].sort_values("state") for i in (0, 1)])]:
        y = in_time_order(read(table)).y
        assert np.mean(y == y.shift()) < 0.6


@pytest.mark.parametrize("extra", [{}, {"day": HOURS.date}])
@pytest.mark.parametrize("on", [(HOURS.hour > 8) & (HOURS.hour < 18), np.arange(600) // 31 % 2])
def test_long_runs_of_a_label_keep_their_order(read, on, extra):
    table = read(ROWS.assign(state=np.where(on, "on", "off"), **extra))
    assert in_time_order(table).rows.tolist() == list(range(2, 602))


def test_the_time_of_an_export_does_not_order_the_rows(read):
    table = ROWS.assign(measured=HOURS).sort_values("state")
    with pytest.raises(ValueError, match="disagree"):
        in_time_order(read(table.assign(loaded_at=HOURS)))
    table = table.assign(exported_at="2025-06-01 10:00:00", day=table["measured"].dt.date)
    assert in_time_order(read(table)).y.tolist() == ROWS["state"].tolist()


@pytest.mark.parametrize("steps", [np.arange(600) % 200, np.r_[:300, 296:596]])
def test_a_time_that_goes_back_is_asked_about(read, steps):
    table = read(ROWS.assign(when=HOURS[steps]))
    with pytest.raises(ValueError, match="goes back"):
        in_time_order(table)
    assert in_time_order(table, "when").times["when"].is_monotonic_increasing


def replicated(n, repeats, noise, **columns):
    rng, sample = np.random.default_rng(0), np.arange(n * repeats) // repeats
    X = rng.normal(size=(n, 20))[sample] + noise * rng.normal(size=(len(sample), 20))
    return pd.DataFrame(X).add_prefix("w").assign(**columns, state=np.where(sample % 2, "a", "b"))


SAMPLE, SCAN = np.divmod(np.arange(150), 5)


@pytest.mark.parametrize(
    ("noise", "columns"),
    [
        (1, {"sample_id": SAMPLE, "scan_id": SCAN}),
        (1, {"sample_id": np.where(SCAN, "", SAMPLE.astype(str))}),
        (0.1, {"sample_id": [f"S{i // 5}_rep{i % 5}" for i in range(150)]}),
        (0.1, {"replicate": SCAN}),
        (0.1, {"scan_id": SCAN}),
    ],
)
def test_replicates_are_grouped_by_their_sample(read, noise, columns):
    assert find_groups(read(replicated(30, 5, noise, **columns))).tolist() == SAMPLE.tolist()


def test_groups_that_cannot_serve_are_asked_about(read):
    with pytest.raises(ValueError, match="cross"):
        find_groups(read(replicated(30, 5, 1, batch_id=SAMPLE // 2, scan_id=SCAN)))
    with pytest.raises(ValueError, match="two groups or more"):
        find_groups(read(replicated(2, 60, 0.1, subject=np.arange(120) // 60)))


@pytest.mark.parametrize("d", [1, 2, 20])
def test_clusters_and_discrete_values_are_no_replicates(read, d):
    rng, y = np.random.default_rng(0), np.arange(120) % 6
    clusters = rng.normal(size=(120, d)) + 20 * rng.normal(size=(6, d))[y]
    for X in [clusters, rng.normal(size=(120, d)), rng.integers(4, size=(120, d + 2))]:
        assert find_groups(read(pd.DataFrame(X).add_prefix("w").assign(state=y))) is None


@pytest.mark.parametrize("days", [2000, 18000])
def test_dates_of_birth_in_parts_do_not_order_the_rows(read, days):
    born = pd.to_datetime(np.random.default_rng(1).integers(days, size=600), unit="D")
    with pytest.raises(ValueError, match="may or may not"):
        in_time_order(read(ROWS.assign(year=born.year, month=born.month, day=born.day)))


@pytest.mark.parametrize(
    "columns",
    [
        {"timestamp": HOURS.where(np.arange(600) % 100 != 50, pd.Timestamp(0))},
        {"year": 2025, "month": 3, "day": HOURS.day, "hour": (HOURS.hour - 1) % 24 + 1},
        {"year": 2025, "month": 3, "day": HOURS.day, "hour": HOURS.hour + 1},
    ],
)
def test_an_unset_clock_and_hour_24_move_no_row(read, columns):
    assert in_time_order(read(ROWS.assign(**columns))).rows.tolist() == list(range(2, 602))
