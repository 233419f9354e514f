import gc
import gzip
import io
import re
import sys
from dataclasses import replace
from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

import sens_widgets as sw
from sens_widgets.app.files.choosing import find_response
from sens_widgets.app.files.conventions import Ambiguous, Conventions
from sens_widgets.app.files.limits import UPLOAD_LIMITS, Limits
from sens_widgets.app.files.reading import read_cells
from sens_widgets.app.files.tables import typed_table

CLEAN = """\
region,opened,price,visits,member
North,2024-01-31,1234.5,12000,true
Zürich,2024-02-01,-0.25,7,false
North,2024-03-02,18.0,950,true
South,2023-12-25,7.125,1500,false
South,2023-07-04,3.5,42,false
"""
EXPECTED = {
    "region": ["North", "Zürich", "North", "South", "South"],
    "opened": [
        pd.Timestamp(*day)
        for day in [(2024, 1, 31), (2024, 2, 1), (2024, 3, 2), (2023, 12, 25), (2023, 7, 4)]
    ],
    "price": [1234.5, -0.25, 18.0, 7.125, 3.5],
    "visits": [12000, 7, 950, 1500, 42],
    "member": [True, False, True, False, False],
}
HEADER, BODY = CLEAN.split("\n", 1)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def read(text, name="table.csv", limits=None, **answers):
    notes, conventions = [], Conventions(**answers)
    file = io.BytesIO(text if isinstance(text, bytes) else text.encode())
    cells = read_cells(name, file, notes, conventions, limits or Limits())
    return typed_table(cells, notes, conventions), notes


def column(*cells, separator=",", **conventions):
    lines = [f'{"ab"[place % 2]}{separator}"{cell}"' for place, cell in enumerate(cells)]
    frame, notes = read("\n".join([f"label{separator}x", *lines]), **conventions)
    return frame["x"], notes


def dates_as(pattern):
    return re.sub(r"\d{4}-\d\d-\d\d", lambda m: f"{date.fromisoformat(m[0]):{pattern}}", CLEAN)


SAVED = {
    "clean": CLEAN,
    "byte order mark": f"\ufeff{CLEAN}",
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", ", "),
    "quoted": re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN),
    "blank lines": CLEAN.replace("\n", "\n\n  \n,,,,\n"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace("1234,5", "1.234,5")
    .replace("12000", "12.000")
    .replace("1500", "1.500"),
    "thousands spaces": EUROPEAN.replace("1234,5", "1\u202f234,5"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"').replace("12000", '"12,000"'),
    "title": f"Shops, 2024\n\n{EUROPEAN}",
    "padded title": f"Shops,,,,\n,,,,\n{CLEAN}",
    "export details": f"# Exported: 2024-01-16\nRows,5\n{CLEAN}",
    "groups": f"Shop,Shop,Sales,Sales,Sales\n{CLEAN}",
    "units": f"{HEADER}\n,,$,a year,\n{BODY}",
    "no units": f"{HEADER}\n,,-,-,\n{BODY}",
    "bars": CLEAN.replace(",", "|"),
    "padding": CLEAN.replace("North", "North\0\0"),
    "two files joined": CLEAN.replace("South,2023-12", f"{HEADER}\nSouth,2023-12"),
    "total": f"{CLEAN}Total,,1262.875,14499,\nSource: the shops\n",
    "total without a label": f"{CLEAN},,1262.875,14499,\n",
    "accountants' minus": CLEAN.replace("-0.25", "(0.25)"),
    "typographic minus": CLEAN.replace("-0.25", "−0.25"),
    "currency": CLEAN.replace("1234.5", "$1234.50").replace("-0.25", "-$0.25"),
    "exponent": CLEAN.replace("1234.5", "1.2345E+03"),
    "whole with a point": CLEAN.replace("950", "950.0"),
    "separate accent": CLEAN.replace("ü", "u\u0308"),
    "letter case": CLEAN.replace("true", "TRUE").replace("North,2024-03", "NORTH.,2024-03"),
    "day first": dates_as("%d/%m/%Y"),
    "month first": dates_as("%m/%d/%y"),
    "points in dates": dates_as("%d.%m.%Y"),
    "month names": dates_as("%d %b %Y"),
}


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_the_same_table(way):
    frame, _ = read(SAVED[way])
    assert frame.to_dict("list") == EXPECTED
    assert [dtype.kind for dtype in frame.dtypes][1:3] == ["M", "f"]


@pytest.mark.parametrize("seed", range(20))
def test_random_numbers_survive_a_spreadsheet(seed):
    random = np.random.default_rng(seed)
    shape = random.integers(3, 40), random.integers(2, 7)
    values = (random.normal(size=shape) * 10.0 ** random.integers(0, 6, shape[1])).round(2)
    table = pd.DataFrame(values).add_prefix("x")
    separator, decimal = [",.", ";,", "\t,", ";.", ",,"][seed % 5]
    title = "Results, week 3\n\n" * (seed % 2)
    frame, _ = read(title + table.to_csv(sep=separator, decimal=decimal, index=False))
    assert frame.to_dict("list") == table.to_dict("list")


def test_rows_keep_their_lines_and_what_is_left_out_is_told():
    frame, notes = read(f"Shops\n\n{CLEAN}Total,,1,2,\n")
    assert frame.index.tolist() == [4, 5, 6, 7, 8]
    assert notes == [
        "Left out line 1 (above the table: 'Shops').",
        "Left out line 9 (a total or a remark: 'Total').",
    ]


@pytest.mark.parametrize("gap", ["?", "NA", "n/a", "-", "#DIV/0!", "inf", "unknown"])
def test_a_marked_gap_leaves_a_column_numeric(gap):
    cells, notes = column("1.5", gap, "2", "")
    np.testing.assert_array_equal(cells, [1.5, np.nan, 2, np.nan])
    assert notes == [f"Read {gap!r} as missing: 1 in 'x'."]


@pytest.mark.parametrize(
    "cells",
    [
        ["None", "Mild", "Severe", "None"],
        ["NA", "EU", "APAC", "NA"],
        ["1", "2", "3+", "3+", "1", "2"],
        ["aa", "Aa", "AA", "aa"],
        ["10th", "HS-grad", "Masters", "Doctorate", "Masters"],
        ["=1+1", "<b>x</b>", "a, b", "two\nlines"],
    ],
)
def test_categories_stay_as_typed(cells):
    assert column(*cells)[0].tolist() == cells


def test_one_unit_is_dropped_and_told():
    cells, notes = column("5 kg", "7.5 kg", "12 kg")
    assert cells.tolist() == [5, 7.5, 12]
    assert notes == ["In 'x', read '5 kg' as 5, and so on."]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1.5", "2.5", "about 3", "4"], "holds numbers, but line 4 has 'about 3'"),
        (["15", "25", "3k", "4"], "holds numbers, but line 4 has '3k'"),
        (["5 kg", "6 kg", "3 lb", "7 kg"], "holds numbers, but line 4 has '3 lb'"),
        (["1.5", "2,5", "3.5"], "such as '1.5', but line 3 has '2,5'"),
        (["01/02/2024", "03/04/2024"], "line 2 has '01/02/2024'. Is the day or the month first"),
        (["2024-01-31", "2024-02-31"], "line 3 has '2024-02-31'. There is no such date"),
        (["31/01/2024", "01/31/2024", "01/02/2024"], "holds dates"),
    ],
)
def test_a_doubtful_cell_is_named(cells, message):
    with pytest.raises(ValueError, match=message):
        column(*cells)


def test_what_the_file_does_not_show_is_asked_for():
    with pytest.raises(ValueError, match=r"line 2 has '1,234'.*--decimal"):
        column("1,234", "12", separator=";")
    assert column("1,234", "12", separator=";", decimal="comma")[0].tolist() == [1.234, 12]
    assert column("1,234", "12", separator=";", decimal="point")[0].tolist() == [1234, 12]
    assert column("01/02/2024", "03/04/2024", date_order="mdy")[0].dt.month.tolist() == [1, 3]


def test_times_with_offsets_are_comparable():
    cells, _ = column("2024-01-31T12:00:00+01:00", "2024-07-31 12:00:00+02:00")
    assert cells.dt.hour.tolist() == [11, 10]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "the file is empty"),
        (f"{HEADER}\n", "a header but no rows"),
        (CLEAN.replace("18.0", "18,0"), "line 4 has 6 cells, but the table has 5 columns"),
        (CLEAN.replace("visits", "price"), "several columns are called 'price'"),
        (CLEAN.replace("950,true", '950,"true'), "line 4 opens a quote"),
        (CLEAN.encode("cp1252"), "is not UTF-8"),
    ],
    ids=["empty", "header", "long row", "names", "quote", "encoding"],
)
def test_a_broken_file_is_refused_with_its_cause(content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


def test_a_file_without_a_header_keeps_its_first_row():
    frame, notes = read(BODY)
    assert frame["column 3"].tolist() == EXPECTED["price"]
    assert "no header" in notes[0]


def test_numbers_can_be_names():
    assert list(read("0,1,2\n5.5,1,9\n2.5,4,7\n")[0]) == ["0", "1", "2"]
    assert list(read("land,2019,2020,size\na,1,9,4\nb,4,7,5\n")[0]) == [
        "land",
        "2019",
        "2020",
        "size",
    ]


def test_the_response_may_be_in_another_letter_case():
    cells = read_cells("table.csv", io.BytesIO(CLEAN.encode()), [], Conventions())
    assert find_response(cells, "PRICE ") == "price"
    with pytest.raises(ValueError, match="Did you mean 'visits'"):
        find_response(cells, "visit")


def test_compressed_and_parquet_files():
    assert read(gzip.compress(CLEAN.encode()), "table.CSV.gz")[0].to_dict("list") == EXPECTED
    stored = pd.DataFrame(EXPECTED).astype({"region": "category", "visits": str})
    stored["opened"] = stored["opened"].dt.date
    stored["price"] = [Decimal(str(price)) for price in EXPECTED["price"]]
    frame, _ = read(stored.to_parquet(), "table.parquet")
    assert frame.to_dict("list") == EXPECTED
    assert frame["region"].dtype == "category"


@pytest.mark.parametrize("backend", [{}, {"dtype_backend": "pyarrow"}])
def test_a_parquet_files_decimals_and_days_are_exact(backend):
    stored = pd.DataFrame({"price": [Decimal("0.35"), None], "day": [date(2024, 1, 31), None]})
    stored = pd.read_parquet(io.BytesIO(stored.to_parquet()), **backend)
    frame, _ = read(stored.to_parquet(), "table.parquet")
    assert frame.iloc[0].tolist() == [0.35, pd.Timestamp(2024, 1, 31)]
    assert frame.iloc[1].isna().all()


def test_an_uploads_lists_and_records_are_left_out():
    stored = pd.DataFrame({"x": [1.5, 2.5], "tags": [["a"], []], "at": [{"n": 1}, {"n": 2}]})
    assert list(read(stored.to_parquet(), "table.parquet")[0]) == ["x", "tags", "at"]
    frame, notes = read(stored.to_parquet(), "table.parquet", UPLOAD_LIMITS)
    assert frame.to_dict("list") == {"x": [1.5, 2.5]}
    assert notes == [f"Left out {name!r}: it holds lists or records." for name in ("tags", "at")]


def test_a_parquet_file_is_refused_before_it_has_swollen():
    texts = pa.DictionaryArray.from_arrays(np.zeros(10_000, np.int32), ["a" * 2_000])  # 20 MB
    parquet.write_table(pa.table({"text": texts}), file := io.BytesIO(), store_schema=False)
    before = pa.total_allocated_bytes()
    with pytest.raises(ValueError, match="holds over 1 MB") as refusal:
        read(file.getvalue(), "table.parquet", Limits(megabytes=1))
    assert refusal.traceback and pa.total_allocated_bytes() - before < 10**7  # which holds it all


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("winequality-red.csv", {"sep": ";"}),
        ("crimedata.csv", {"na_values": "?"}),
        ("penguins.csv", {}),
        ("adult.data", {"header": None, "na_values": "?", "skipinitialspace": True}),
    ],
)
def test_real_files_read_as_pandas_reads_them_when_told_how(data_file, name, options):
    frame, _ = read(data_file(name).read_bytes())
    expected = pd.read_csv(data_file(name), **options).set_axis(frame.index)
    expected.columns = frame.columns if "header" in options else expected.columns
    pd.testing.assert_frame_equal(frame, expected, check_dtype=False)


@pytest.mark.parametrize("seed", range(40))
def test_reading_bare_numbers_at_once_changes_nothing(seed, monkeypatch):
    random = np.random.default_rng(seed)
    forms = ["12", "-7", "007", "1.234", "-12.500", "0.125", "1234.567", "2.5", "1.250e3", "1e999"]
    forms += ["", "NA", "?"]
    cells = random.choice(random.choice(forms, 3), (8, 2))
    text = "\n".join(["a;b;c", *(f"{a};{b};{place}" for place, (a, b) in enumerate(cells))])
    text = text.replace(".", ",", [0, -1, 1][seed % 3])

    def outcome():
        try:
            frame, notes = read(text)
        except ValueError as error:
            return str(error)
        return frame.to_csv(), list(frame.dtypes), notes

    quick = outcome()
    monkeypatch.setattr("sens_widgets.app.files.columns.read_plain", lambda cells: None)
    assert quick == outcome()


def test_lines_are_counted_through_a_long_file_with_breaks_in_cells():
    frame, _ = read("note,x\n" + '"two\nlines",1.5\n\n' * 700 + "last,2.5")
    assert (len(frame), frame.index[-1], frame["x"].sum()) == (701, 2102, 1052.5)


@pytest.mark.parametrize(
    ("limit", "name", "message"),
    [
        ({"megabytes": 1e-4}, "table.csv.gz", "holds over"),
        ({"columns": 4}, "table.csv", "has 5 columns, and the limit is 4"),
        ({"rows": 4}, "table.csv", "over 4 rows"),
        ({"megabytes": 1e-4}, "table.parquet", "holds over"),
        ({"cells": 4}, "table.csv", "over 4 cells"),
        ({"cells": 4}, "table.parquet", "over 4 cells"),
    ],
)
def test_a_table_past_a_limit_is_refused(limit, name, message):
    packed = {"gz": gzip.compress(CLEAN.encode()), "parquet": pd.DataFrame(EXPECTED).to_parquet()}
    with pytest.raises(ValueError, match=message):
        read(packed.get(name.split(".")[-1], CLEAN), name, Limits(**limit))


def test_the_first_quoted_cell_may_come_late():
    frame, _ = read("town,x\n" + "Oslo,1\n" * 500 + '"Paris, TX",2\n')
    assert frame.iloc[-1].tolist() == ["Paris, TX", 2]


def workbook(**sheets):
    pytest.importorskip("openpyxl")
    file = io.BytesIO()
    with pd.ExcelWriter(file) as writer:
        for name, frame in sheets.items():
            frame.to_excel(writer, sheet_name=name, index=False, startrow=2, startcol=1)
    return file.getvalue()


def test_a_workbook_gives_the_table_of_its_one_sheet_that_has_one():
    cover = pd.DataFrame({"About": ["Made in 2024"]})
    frame, notes = read(workbook(Cover=cover, Shops=pd.DataFrame(EXPECTED)), "shops.XLSX")
    assert frame.to_dict("list") == EXPECTED
    assert frame.index.tolist() == [4, 5, 6, 7, 8]  # as the spreadsheet numbers them
    assert notes == ["Read the sheet 'Shops'."]


def with_stray_cell(place):
    content = workbook(Shops=pd.DataFrame(EXPECTED))
    book = pytest.importorskip("openpyxl").load_workbook(io.BytesIO(content))
    book.active[place] = "x"
    book.save(file := io.BytesIO())
    return file.getvalue()


def test_blank_rows_above_a_stray_cell_do_not_count():
    frame, notes = read(with_stray_cell("B900"), "shops.xlsx", replace(UPLOAD_LIMITS, rows=10))
    assert frame.to_dict("list") == EXPECTED
    assert notes == ["Left out line 900 (a total or a remark: 'x')."]


@pytest.mark.parametrize("place", ["XFD5", "XFD1048576", *["T1048576"] * (sys.platform == "linux")])
def test_a_stray_cell_that_passes_a_limit_is_named(place):
    with pytest.raises(ValueError, match="stray cell"):
        read(with_stray_cell(place), "shops.xlsx", UPLOAD_LIMITS)


def test_a_workbooks_numbers_are_never_in_doubt():
    table = pd.DataFrame({"x": [1.234, 2.0, 12.125], "typed": ["1,5", "2,25", "3,5"]})
    frame, _ = read(workbook(Data=table), "data.xlsx", decimal="comma")
    assert frame.to_dict("list") == {"x": [1.234, 2, 12.125], "typed": [1.5, 2.25, 3.5]}


def test_several_sheets_with_a_table_are_asked_about():
    table = pd.DataFrame(EXPECTED)
    content = workbook(Old=table, New=table.iloc[:3])
    with pytest.raises(Ambiguous, match=r"--sheet Old .* or --sheet New"):
        read(content, "shops.xlsx")
    assert len(read(content, "shops.xlsx", sheet="New")[0]) == 3
    with pytest.raises(ValueError, match="Did you mean 'New'"):
        read(content, "shops.xlsx", sheet="news")


@pytest.mark.parametrize("encoding", ["cp1252", "mac_roman", "utf-16"])
def test_another_encoding_is_asked_for_and_not_guessed(encoding):
    with pytest.raises(Ambiguous, match=f"--encoding {encoding}") as doubt:
        read(CLEAN.encode(encoding))
    assert re.search("'(Zürich|region)", doubt.value.readings[encoding])
    assert read(CLEAN.encode(encoding), encoding=encoding)[0].to_dict("list") == EXPECTED


def pupils(seed=0, n=60):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "year": random.integers(2001, 2020, n),
            "class": random.choice(["a", "b", "c"], n),
            "hours": random.uniform(0, 20, n).round(1),
            "points": random.integers(0, 100, n),
        }
    )


@pytest.mark.parametrize("labelled", ["class", "year", None])
@pytest.mark.parametrize(
    "statistics", [["mean"], ["sum", "mean", "std"], ["median", "min", "max"], ["count", "var"]]
)
def test_summary_rows_are_told_by_their_values(statistics, labelled):
    table = pupils()
    below = table[["hours", "points"]].agg(statistics).round(2)
    if labelled:
        below[labelled] = [f"Wert {letter}" for letter in "xyz"[: len(below)]]
    frame, notes = read(pd.concat([table, below]).to_csv(index=False))
    assert frame.to_dict("list") == table.to_dict("list")
    assert frame["points"].dtype == np.int64
    assert re.match(r"Left out lines? 62\b.*totals, averages", notes[0])


@pytest.mark.parametrize("seed", range(12))
def test_a_row_of_data_is_no_summary_though_it_is_typical_or_extreme(seed):
    random = np.random.default_rng(seed)
    mood = random.normal(3, 1, (40, 1))
    answers = pd.DataFrame((mood + random.normal(0, 0.4, (40, 6))).round().clip(1, 5))
    answers = answers.add_prefix("q").sort_values("q0" if seed % 2 else "q1")
    for table in (answers, answers.sample(frac=1, random_state=seed), pupils(seed)):
        assert len(read(table.to_csv(index=False))[0]) == len(table)


@pytest.mark.parametrize(
    ("cells", "years"),
    [
        (["1/13/50", "6/30/68", "2/20/69", "12/31/97"], [1950, 1968, 1969, 1997]),
        (["1/13/95", "6/30/03", "2/20/24"], [1995, 2003, 2024]),
        (["13-Jan-28", "30-Jun-45", "20-Feb-71"], [2028, 2045, 2071]),
        (["1/13/1921", "6/30/25"], [1921, 1925]),
        (["Jan-15", "Dec-99", "Mar-07"], [2015, 1999, 2007]),
    ],
)
def test_two_digit_years_get_the_shortest_span_near_today(cells, years):
    dates, notes = column(*cells)
    assert dates.dt.year.tolist() == years
    assert dates.dt.month.iloc[0] == 1
    assert "two-digit years as" in notes[0] and str(max(years)) in notes[0]


def test_accounting_formats():
    cells, notes = column(" $(35.50)", " $-   ", " $1,250.00 ", " -   ", "($2.00)", "")
    np.testing.assert_array_equal(cells, [-35.5, 0, 1250, 0, -2, np.nan])
    assert "read a dash as 0" in notes[-1]
    assert column("12,50 €", "-   €", "(3,00) €", separator=";")[0].tolist() == [12.5, 0, -3]
    assert column("$12", "-", "$3")[0].isna().tolist() == [False, True, False]


def test_a_unit_may_be_singular():
    assert column("2 years", "1 year", "10 years", "3 years")[0].tolist() == [2, 1, 10, 3]
    with pytest.raises(ValueError, match="'3 m'"):
        column("20 ms", "15 ms", "3 m", "12 ms")


def test_many_identifiers_stay_as_typed():
    names = [f"shop {n}" for n in range(10_500)]
    frame, _ = read("name,x\n" + "".join(f"{name},1.5\n" for name in [*names, "NA"]))
    assert frame["name"].tolist()[:-1] == names and frame["name"].isna().sum() == 1


def test_a_parquet_duration_is_read_and_then_skipped():
    stored = pd.DataFrame({"x": [1.5, 2.5, 4.0], "wait": pd.to_timedelta([1, 5, 3], "h")})
    frame, _ = read(stored.to_parquet(), "table.parquet")
    assert frame["wait"].tolist() == stored["wait"].tolist()
    assert "timedelta" in sw.Analysis(lambda rows: rows["x"], frame).skipped["wait"]


def test_a_files_text_is_held_once_and_freed_when_it_is_typed():
    values = np.random.default_rng(0).normal(50, 10, (10_000, 10)).round(3)
    content = pd.DataFrame(values).add_prefix("x").to_csv(index=False).encode()
    gc.collect()
    before = pa.total_allocated_bytes()
    cells = read_cells("table.csv", io.BytesIO(content), [], Conventions())
    assert len(content) < pa.total_allocated_bytes() - before < 2 * len(content)
    frame = typed_table(cells, [], Conventions())
    gc.collect()
    assert pa.total_allocated_bytes() - before < 0.2 * len(content)
    np.testing.assert_array_equal(frame, values)
