"""Identifiers, times and totals are told from measurements."""

import numpy as np
import pandas as pd
import pytest

from driftmix.app.tables.reading import read_with_notes

rng = np.random.default_rng(0)
N = 120
BASE = pd.DataFrame({"x": rng.normal(size=N).round(3), "y": ["case"] * 60 + ["control"] * 60})
SAMPLE = np.repeat(np.arange(30), 4)
HOURS = pd.Series(pd.date_range("2025-03-09", periods=N, freq="h"))


def beside(column, name="v"):
    return pd.concat([pd.DataFrame({name: column}), BASE], axis=1)


IDENTIFIERS = {
    "with gaps": rng.integers(1, 5, N).cumsum(),
    "falling": 5000 - rng.integers(1, 9, N).cumsum(),
    "restarting in each class": np.tile(np.arange(1, 61), 2),
    "shuffled": rng.permutation(N) + 1000,
    "replicates": SAMPLE + 1,
    "shuffled replicates": np.concatenate(
        [rng.permutation(half) for half in SAMPLE.reshape(2, 60)]
    ),
    "shuffled codes": np.random.default_rng(1).permutation(900)[SAMPLE] * 7 + 1000,
    "codes by class": 1000 + 13 * SAMPLE,
    "named replicates": [f"S{k}" for k in SAMPLE],
    "replicates without digits": [chr(97 + k // 6) + "xyzuvw"[k % 6] + "on" for k in SAMPLE],
}


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet"])
@pytest.mark.parametrize("kind", IDENTIFIERS)
def test_identifiers_are_found_under_any_name(saved, kind, suffix):
    table = read_with_notes(saved(beside(IDENTIFIERS[kind]), "t" + suffix))
    assert list(table.X) == ["x"]
    assert table.identifiers["v"].tolist() == list(map(str, IDENTIFIERS[kind]))


MEASUREMENTS = {
    "age": np.sort(rng.integers(20, 80, N)),
    "dose": np.repeat([0, 5, 10, 20, 50, 100, 200, 500], 15),
    "level": np.linspace(0.1, 10, N),
    "count": np.sort(rng.poisson(6, N)),
    "hour": np.arange(N) % 24,
    "income": rng.integers(20_000, 90_000, N),
    "weight": np.unique(np.random.default_rng(1).normal(5e4, 9e3, 2 * N).round()[:N]),
    "reaction_time": np.sort(rng.lognormal(10, 0.3, N)),
    "three decimals": [f"{value:.3f}" for value in rng.uniform(1, 900, N)],
    "marker": ["Marker 1", "Decoy 2"] * 60,
    "dilution": ["1:10", "1:100"] * 60,
    "version": ["1.2.3", "1.10.0"] * 60,
}


@pytest.mark.parametrize("name", MEASUREMENTS)
def test_measurements_and_categories_stay(saved, name):
    assert read_with_notes(saved(beside(MEASUREMENTS[name], name))).X.shape == (N, 2)


def test_whole_measurements_in_copied_rows_are_no_codes(saved):
    rows = pd.DataFrame(np.random.default_rng(0).integers(1000, 9999, (20, 4))).add_prefix("v")
    assert read_with_notes(saved(pd.concat([rows.assign(y=list("pq") * 10)] * 3))).X.shape[1] == 4


@pytest.mark.parametrize("name", ["t", "Zeit (s)", "Datum", "when"])
def test_a_ticking_clock_is_no_variable(saved, name):
    assert list(read_with_notes(saved(beside(np.arange(N) / 8, name))).times) == [name]


def test_long_identifiers_keep_their_digits(saved):
    table = read_with_notes(saved(beside(2**62 + SAMPLE, "id"), "t.parquet"))
    assert table.identifiers["id"].nunique() == 30


def test_a_short_cycle_that_fixes_the_class_stays_and_its_sum_goes(saved):
    rows = "".join(f"{i % 8},{'ab'[i % 2]}\n" for i in range(40))
    assert read_with_notes(saved(f"x,y\n{rows}140,Summe\n")).X.shape == (40, 1)


def test_named_columns_are_never_variables(saved):
    path = saved(BASE.assign(t=rng.random(N), who=["007", ""] * 60, site=["a", "b"] * 60))
    table = read_with_notes(path, time="T", id="who", group="site")
    assert (list(table.X), table.y.name, table.times["t"].dtype) == (["x"], "y", float)
    assert table.identifiers.fillna("gap")[:2].to_numpy().tolist() == [["007", "a"], ["gap", "b"]]


FORMS = ["%Y-%m-%d %H:%M", "%Y%m%dT%H%M%S", "%Y%m%d%H%M", "%Y%m%d_%H%M%S", "%d/%m/%Y %H:%M"]
FORMS += ["%m/%d/%y %I:%M %p", "%d.%m.%Y %H:%M", "%d-%b-%Y %H:%M", "%B %d, %Y %H:%M"]
TIMES = {form: HOURS.dt.strftime(form) for form in FORMS} | {
    "offsets": HOURS.dt.tz_localize("UTC")
    .dt.tz_convert("US/Eastern")
    .dt.strftime("%Y%m%dT%H%M%S%z"),
    "epoch": (HOURS - pd.Timestamp(0)) // pd.Timedelta("1ms"),
}


@pytest.mark.parametrize("form", TIMES)
def test_times_are_parsed_in_any_order(saved, form):
    order = np.random.default_rng(0).permutation(N)
    table = read_with_notes(saved(beside(TIMES[form]).iloc[order]))
    assert (list(table.X), table.times["v"].tolist()) == (["x"], HOURS[order].tolist())


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet"])
def test_a_date_is_joined_with_its_time_of_day(saved, suffix):
    frame = beside(HOURS.dt.time, "clock")
    frame.insert(0, "day", HOURS.dt.normalize())
    path = saved(frame, "t" + suffix)
    assert read_with_notes(path).times.to_dict("list") == {"day": HOURS.tolist()}
    assert read_with_notes(path, time="clock").times.to_dict("list") == {"clock": HOURS.tolist()}


@pytest.mark.parametrize(
    "cells", [["01/02/2024", "03/02/2024"], ["2024-01-05", "soon"], ["23:00", "01:00"]]
)
def test_doubtful_times_stay_text(saved, cells):
    assert read_with_notes(saved(beside(cells * 60))).times["v"].tolist() == cells * 60


def test_kept_times_become_seconds(saved):
    X = read_with_notes(saved(beside(HOURS)), keep="v").X
    assert X["v"].tolist() == [time.timestamp() for time in HOURS]


@pytest.mark.parametrize("name", ["Grand Total", "Gesamt", "合計", ""])
@pytest.mark.parametrize("summary", ["sum", "mean"])
@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet"])
def test_a_closing_summary_is_no_row(saved, name, summary, suffix):
    numbers = pd.DataFrame({"a": BASE["x"], "b": MEASUREMENTS["income"], "y": SAMPLE % 2})
    frame = pd.concat([numbers, numbers.agg([summary]).round(3)])
    frame.insert(0, "name", [*(f"s{k}" for k in range(N)), name])
    assert read_with_notes(saved(frame, "t" + suffix)).y.tolist() == list(SAMPLE % 2)


def test_an_ordinary_last_row_is_not_taken_for_a_summary(saved):
    for seed in range(30):
        frame = pd.DataFrame(np.random.default_rng(seed).poisson(2, (12, 3)), columns=list("abc"))
        frame.insert(0, "name", [f"Mr {letter}" for letter in "ABCDEFGHIJKL"])
        assert len(read_with_notes(saved(frame.assign(y=list("pq") * 6))).y) == 12


@pytest.mark.parametrize("row", [("Label", 0, 1), ("diagnosis", 0, 1), ("tissue", "ill", "well")])
def test_samples_in_columns_are_refused(saved, row):
    counts = np.random.default_rng(0).poisson(3, (200, 12))
    frame = pd.DataFrame(
        [[row[1]] * 6 + [row[2]] * 6, *counts], [row[0], *(f"g{k}" for k in range(200))]
    )
    with pytest.raises(ValueError, match="Transpose"):
        read_with_notes(saved(frame.add_prefix("s").to_csv(index_label="Sample")))


def test_wavelengths_beside_an_empty_corner_are_the_header(saved):
    spectra = pd.DataFrame(rng.random((40, 9)), ["oak", "elm"] * 20, range(1100, 1118, 2))
    assert read_with_notes(saved(spectra.to_csv()), "column 1").X.columns[0] == "1100"


@pytest.mark.parametrize("summaries", [["sum"], ["mean"], ["mean", "std"]])
@pytest.mark.parametrize("column", ["name", "y"])
def test_summaries_in_the_middle_are_no_rows(saved, summaries, column):
    frame = BASE.assign(name=[f"s{k}" for k in range(N)])[["name", "x", "y"]]
    names, parts = {"sum": "Subtotal", "mean": "Mean", "std": "SD"}, []
    for label, rows in frame.groupby("y"):
        below = rows[["x"]].agg(summaries).round(4).assign(y=label)
        parts += [rows, below.assign(**{column: [names[kind] for kind in summaries]})]
    assert read_with_notes(saved(pd.concat(parts))).y.tolist() == BASE["y"].tolist()


def test_a_category_named_like_a_summary_stays(saved):
    grades = rng.choice(["poor", "average", "good"], N)
    assert len(read_with_notes(saved(beside(grades))).y) == N
