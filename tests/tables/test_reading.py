import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal, assert_series_equal

from driftmix import TableWarning, read_chunks, read_table
from driftmix.app.tables.numbers import parse_number
from driftmix.app.tables.reading import read_with_notes

rng = np.random.default_rng(0)
CLEAN = pd.DataFrame(
    {
        "größe": rng.normal(size=30).round(3),
        "count": rng.integers(50, size=30),
        "colour": rng.choice(["red", "green", "blue"], 30),
        "Class Name": rng.choice(["café", "tea"], 30),
    }
)
TEXT = CLEAN.to_csv(index=False)
X_CLEAN = pd.get_dummies(CLEAN.iloc[:, :-1], prefix_sep="=").astype(float)
pytestmark = pytest.mark.filterwarnings("ignore::driftmix.TableWarning")


@pytest.fixture
def read(tmp_path):
    def read(content, target=None, name="table.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_with_notes(tmp_path / name, target)

    return read


def is_clean(table):
    assert_frame_equal(table.X, X_CLEAN)
    assert_series_equal(table.y, CLEAN["Class Name"])


FORMS = {
    "clean": TEXT,
    "tabs": CLEAN.to_csv(index=False, sep="\t"),
    "bars": CLEAN.to_csv(index=False, sep="|"),
    "another case": TEXT.replace(",red", ",Red", 1).replace("tea", "TEA", 1),
    "spaces": CLEAN.to_csv(index=False, sep=" "),
    "decimal commas": CLEAN.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": CLEAN.to_csv(index=False, decimal=","),
    "padded": TEXT.replace(",", " , "),
    "byte-order mark": CLEAN.to_csv(index=False, quoting=1).encode("utf-8-sig"),
    "Windows": TEXT.replace("\n", "\r\n").encode("cp1252"),
    "UTF-16": CLEAN.to_csv(index=False, sep="\t").encode("utf-16"),
    "empty rows": TEXT.replace("\n", "\n\n,,,\n", 5),
    "title": "Trial 7, final\n\n" + TEXT,
    "padded title": "Trial 7,,,\nExported:,2024-01-01,,\n,,,\n" + TEXT,
    "preamble": "Instrument,FTIR\nDate,today\n2024\nTrial 3, Glasgow, May, 2024\n" + TEXT,
    "comments": "# site: x\n# one, two\n" + CLEAN.to_csv(index=False, sep=" "),
    "commented header": "# " + TEXT,
    "spaces and decimal commas": CLEAN.to_csv(index=False, sep=" ", decimal=","),
    "total": TEXT + "Total,700,,30\n",
    "sep line": "sep=;\n" + CLEAN.to_csv(index=False, sep=";"),
    "trailing separators": TEXT.replace("\n", ",\n"),
    "empty first column": "".join(f",{line}\n" for line in TEXT.splitlines()),
    "footer": TEXT + "Total,700,,\nSource: the lab\n",
    "pandas index": CLEAN.to_csv(),
    "R's row names": CLEAN.to_csv(index_label=False),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_file_as_people_save_it_equals_the_clean_one(read, form):
    is_clean(read(FORMS[form]))


def test_excel_and_parquet_equal_the_clean_file(tmp_path):
    with pd.ExcelWriter(tmp_path / "table.xlsx") as book:
        pd.DataFrame({"Read me": ["first"]}).to_excel(book, sheet_name="Notes", index=False)
        CLEAN.to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)
        book.sheets["Data"]["B1"] = "Trial 7"
    CLEAN.set_axis(CLEAN.index[::-1].tolist()).to_parquet(tmp_path / "table.parquet")
    for name in ["table.xlsx", "table.parquet"]:
        is_clean(read_with_notes(tmp_path / name))


def test_numbers_stored_as_text_in_a_workbook_follow_their_own_convention(tmp_path):
    cells = {"a": ["1,5", "2,25", "3,5"], "b": ["1.200", "170", "2.500"], "y": list("pqp")}
    pd.DataFrame(cells).to_excel(tmp_path / "t.xlsx", index=False)
    assert read_table(tmp_path / "t.xlsx")[0]["b"].tolist() == [1200, 170, 2500]
    pd.DataFrame(cells | {"b": [1.234, 17, 2.125]}).to_excel(tmp_path / "t.xlsx", index=False)
    assert read_table(tmp_path / "t.xlsx")[0]["b"].tolist() == [1.234, 17, 2.125]


def test_no_header_loses_no_row(read):
    for columns in [CLEAN.columns, ["größe", "count", "Class Name"], ["colour", "Class Name"]]:
        table = read(CLEAN[list(columns)].to_csv(index=False, header=False))
        assert table.y.tolist() == CLEAN["Class Name"].tolist()


def test_a_rare_label_in_the_first_row_makes_no_header(read):
    assert (
        len(read("0.1,20,rare\n" + CLEAN.iloc[:, [0, 1, 3]].to_csv(index=False, header=False)).y)
        == 31
    )


@pytest.mark.parametrize(
    "names", [[7157, 672, 1956, "kind"], [400, 402, 404, "species"], [0, 1, 2, 3]]
)
def test_numbers_can_be_a_header(read, names):
    frame = pd.DataFrame(rng.normal(size=(30, 3))).assign(y=CLEAN["count"] % 2)
    table = read(frame.set_axis(names, axis=1).to_csv(index=False))
    assert (len(table.X), table.y.name) == (30, str(names[-1]))


@pytest.mark.parametrize("target", ["Class Name", " class name ", "CLASS_NAME"])
def test_the_target_is_found_anywhere_however_it_is_typed(read, target):
    is_clean(read(CLEAN.iloc[:, [3, 0, 1, 2]].to_csv(index=False), target))


def test_a_label_column_never_becomes_a_variable_unasked(read):
    text = "label,a,b\n" + "".join(f"{i % 2},{i / 7},{i % 3}\n" for i in range(9))
    assert list(read(text, "label").X) == ["a", "b"]
    with pytest.raises(ValueError, match="there is also 'label'"):
        read(text)


ARFF = """% a comment
@RELATION two words
@attribute 'a b' numeric
@attribute x REAL % another
@attribute x real
@attribute day date "yyyy-MM-dd"
@attribute class { a, 'b c' }
@DATA
1.5, ?, 3, 2020-01-01, 'b c'
% between rows
{0 2.5, 2 7, 3 2020-01-02}
3.5,1,2,2020-01-03,a % it's after a row
"""


def test_arff_with_comments_quotes_gaps_sparse_rows_and_repeated_names(read):
    table = read(ARFF, name="table.arff")
    expected = {"a b": [1.5, 2.5, 3.5], "x": [np.nan, 0, 1], "x (2)": [3.0, 7, 2]}
    assert_frame_equal(table.X, pd.DataFrame(expected))
    assert table.y.tolist() == ["b c", "a", "a"]
    with pytest.raises(ValueError, match=r"Row 12 .* z "):
        read(ARFF.replace(",a %", ",z %"), name="table.arff")
    with pytest.raises(ValueError, match="Row 12 has 'one' in column 'x'"):
        read(ARFF.replace("3.5,1", "3.5,one"), name="table.arff")


ASIDE = {
    "PatientID": rng.integers(900, 910, 30),
    "n": np.arange(101, 131),
    "sample": rng.permutation(900)[:30],
    "code": [f"{value:05}" for value in rng.permutation(900)[:30]],
    "plate": [f"{value}_{value}" for value in range(30)],
    "subject": rng.integers(1, 9, 30),
    "patientid": rng.integers(1, 9, 30),
    "": rng.integers(1, 9, 30),
    "time": rng.random(30).cumsum(),
    "when": 1.7e12 + rng.integers(9999, size=30).cumsum(),
    "stamp": [20240101120000, 20240102130000] * 15,
    "visit": ["2024-01-05", "2024-02-05"] * 15,
    "day": [20240105, 20240206] * 15,
    "timestamp": 1.7e9 + rng.random(30).cumsum(),
    "comment": [f"remark number {value}" for value in range(30)],
}


@pytest.mark.parametrize("name", ASIDE)
def test_identifiers_dates_and_text_are_set_aside_by_name(read, name):
    table = read(pd.concat([pd.DataFrame({name: ASIDE[name]}), CLEAN], axis=1).to_csv(index=False))
    is_clean(table)
    assert any(
        note.startswith("Set aside") and repr(name or "column 1") in note for note in table.notes
    )


def test_measurements_with_names_like_identifiers_stay(read):
    names = ["NO", "sample_weight", "case_count", "id_score", "reaction time"]
    table = pd.DataFrame({name: [3, 17, 9, 17, 5, 7] for name in names}).assign(y=list("pqpqpq"))
    assert list(read(table.to_csv(index=False)).X) == names


def test_a_counter_is_set_aside_despite_a_missing_label(read):
    text = "n,a,y\n" + "".join(f"{i},{i % 7},{'' if i == 5 else 'pq'[i % 2]}\n" for i in range(40))
    assert list(read(text).X) == ["a"]


def test_the_user_overrules_the_reader(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text("id;doors;x;b;y\n1;2;950;1;Yes\n2;4;1.200;2;yes\n3;more;17;3;Yes\n")
    X, y = read_table(path, keep=["ID", "doors", "y"], ignore="b", decimal=",")
    assert list(X) == ["id", "doors=2", "doors=4", "doors=more", "x"]
    assert (X["x"].tolist(), y.tolist()) == ([950, 1200, 17], ["Yes", "yes", "Yes"])
    path.write_text("7,3,1\n1,2,0\n4,5,1\n")
    assert list(read_table(path, header=True)[0]) == ["7", "3"]
    assert len(read_table(path, header=False)[0]) == 3


def test_missing_cells_and_labels_are_reported(tmp_path):
    (tmp_path / "t.csv").write_text("a,b,y\n1,NA,p\n2,5,\n?,6,None\n4,7,NA\n5,8,p\n")
    with pytest.warns(TableWarning, match=r"missing label \('', 'NA'\): 2 rows \(3, 5\).*NaN: 2"):
        X, y = read_table(tmp_path / "t.csv")
    assert y.to_dict() == {0: "p", 2: "None", 4: "p"}
    assert X.isna().sum().tolist() == [1, 1]


def test_a_clean_file_gives_no_warning(tmp_path):
    CLEAN.drop(columns="colour").to_csv(tmp_path / "t.csv", index=False)
    with warnings.catch_warnings(action="error"):
        assert read_table(tmp_path / "t.csv")[0].shape == (30, 2)


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["1.0", "-1", "1"], [1, -1, 1]),
        (["1.1", "1.10", "5%"], ["1.1", "1.10", "5%"]),
        (["1", "1.0", "unknown"], ["1", "1", "unknown"]),
        (["AaBb", "AABB", "aabb"], ["AaBb", "AABB", "aabb"]),
        (
            ["9007199254740992", "9007199254740993", "1"],
            ["9007199254740992", "9007199254740993", "1"],
        ),
        (["01", "1", "01"], ["01", "1", "01"]),
        (["Yes", "yes", "Yes"], ["Yes"] * 3),
        (["café", "cafe\u0301", "café."], ["café"] * 3),
        (["Aa", "AA", "aa"], ["Aa", "AA", "aa"]),
        (["NA", "EU", "AS"], ["NA", "EU", "AS"]),
        (["OK", "ok", "OK"], ["OK"] * 3),
        (["AAA", "AAa", "aaa"], ["AAA", "AAa", "aaa"]),
        (["Co", "CO", "Ni"], ["Co", "CO", "Ni"]),
        (["+", "-", "+"], ["+", "-", "+"]),
        (["<b>", "50%_$x", "=A1"], ["<b>", "50%_$x", "=A1"]),
    ],
)
def test_labels_keep_their_meaning(read, cells, labels):
    text = "a,y\n" + "".join(f"{i / 3},{cell}\n" for i, cell in enumerate(cells * 2))
    assert read(text).y.tolist() == labels * 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b,y\n1,2,p\n3,oops,q\n5,6,p\n", "Row 3 has 'oops' in column 'b'"),
        ("a,b,y\n1,2,p\n3,inf,q\n5,6,p\n", "Row 3 has 'inf' in column 'b'"),
        ("a;y\n1,5;p\n2.5;q\n3,5;p\n", "Row 3 has '2.5'"),
        ('a,y\n"1,234",p\n"2,500",q\n', "decimals or thousands"),
        ("a;y\n950;p\n1.200;q\n12.500;p\n", "Row 3 has '1.200'.*decimals or thousands"),
        ("a;b;y\n3,51;3.858;p\n2,5;1.234;q\n", "'3.858'.*decimals or thousands"),
        ("a\ty\n950\tp\n1.200\tq\n875\tp\n", "'1.200'.*decimals or thousands"),
        ("a,b,y\n950,0.5,p\n1.200,1.5,q\n875,2.5,p\n", "'1.200'.*decimals or thousands"),
        ("a,y\n" + "1.5,NA\n2.5,EMEA\n3.5,APAC\n" * 4, "'NA' among other codes"),
        ('a,y\n6.38,p\n"5,125",q\n7.5,p\n', "Row 3 has '5,125'.*decimals or thousands"),
        ('a,b,y\n1,",p\n2,x,q\n3,",p\n4,x,q\n', "Row 2 has a stray quote"),
        ("a,y\n" + "1.5,q\n2.5,p\n3.5,q\n" + "<LOD,p\n" * 9, "Row 5 has '<LOD'"),
        ("a,y\n" + "".join(f"{i % 4},{18 + i % 70}\n" for i in range(999)), "looks continuous"),
        ("a,b,y\n1,2,p\n3,q\n5,6,p\n", "Row 3 has 2 cells"),
        ("a,b,y\n1,2,p\n3,4,5,q\n5,6,p\n", "Row 3 has 4 cells"),
        ('a,b,y\n1,2,p\n3,4,"q\n5,6,p\n', "Row 3 has a stray quote"),
        ("a,y\n" + "".join(f"{i % 4},{i / 7}\n" for i in range(40)), "looks continuous"),
        ("a,y\n" + "".join(f"{i % 4},w{i % 300}\n" for i in range(2000)), "too many classes"),
        ("id,y\n1,p\n2,q\n", "No column besides the target"),
        ("a\n1\n2\n", "single column"),
        ("a,y\n", "no rows"),
        ("", "no rows"),
        (b"\x1f\x8b\x08\x00\x00", "not text"),
    ],
)
def test_bad_input_names_its_cause(read, content, message):
    with pytest.raises(ValueError, match=f"table.csv: .*{message}"):
        read(content)


def test_a_wrong_name_or_a_broken_file_names_its_cause(read):
    with pytest.raises(ValueError, match=r"No column is named 'kind'. Choose among 'größe'"):
        read(TEXT, "kind")
    for name in ["table.xlsx", "table.parquet"]:
        with pytest.raises(ValueError, match="no valid"):
            read(TEXT, name=name)


@pytest.mark.parametrize("limit", ["blocks.MAX_BYTES", "blocks.MAX_CELLS", "blocks.MAX_COLUMNS"])
def test_limits_refuse(read, monkeypatch, limit):
    monkeypatch.setattr(f"driftmix.app.tables.{limit}", 3)
    with pytest.raises(ValueError, match=r"larger than|more than 3 cells|the limit is 3"):
        read(TEXT)


@given(st.floats(-1e12, 1e12))
def test_numbers_survive_either_convention(value):
    for text in [repr(value), f"{value:,.2f}"]:
        expected = float(text.replace(",", ""))
        assert parse_number(text, ".") == expected
        assert parse_number(text.translate(str.maketrans(".,", ",.")), ",") == expected


@pytest.mark.parametrize("size", [12, 30, 1000])
def test_chunks_add_up_to_the_table(tmp_path, size):
    CLEAN.to_csv(tmp_path / "t.csv", index=False, sep=";", decimal=",")
    X, y = map(pd.concat, zip(*read_chunks(tmp_path / "t.csv", chunk_size=size), strict=True))
    assert_frame_equal(X, X_CLEAN)
    assert_series_equal(y, CLEAN["Class Name"])


def test_a_row_may_be_longer_than_pythons_limit_for_a_cell(read):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(4, 8000))).add_prefix("g")
    assert read(table.assign(y=list("pqpq")).to_csv(index=False)).X.shape == (4, 8000)
