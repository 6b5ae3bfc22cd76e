import csv
import gzip
import io
import struct
import zipfile

import numpy as np
import pandas as pd
import pytest
import rdata
from hypothesis import given, settings
from hypothesis import strategies as st

from ensemble_lab import InputError, prepare
from ensemble_lab.data.io import delimited, formats
from ensemble_lab.data.io.files import load, read_table
from ensemble_lab.data.options import FileOptions

GERMAN = str.maketrans(",.", ".,")


@pytest.fixture
def read(tmp_path):
    def from_content(content, target="default", name="table.csv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return load(tmp_path / name, target, **options)

    return from_content


def text(frame, **options):
    return frame.to_csv(index=False, lineterminator="\n", **options)


def spelt(frame, **formats):
    return frame.assign(**{k: frame[k].map(f, na_action="ignore") for k, f in formats.items()})


FORMS = {
    "clean": text,
    "semicolons": lambda f: text(f, sep=";"),
    "tabs": lambda f: text(f, sep="\t"),
    "pipes": lambda f: text(f, sep="|"),
    "runs of spaces": lambda f: text(f, sep="\t", na_rep="NA", quoting=csv.QUOTE_ALL).replace(
        "\t", "  "
    ),
    "decimal commas": lambda f: text(f, sep=";", decimal=","),
    "quoted decimal commas": lambda f: text(f, decimal=","),
    "byte-order mark": lambda f: text(f).encode("utf-8-sig"),
    "Windows": lambda f: text(f).replace("\n", "\r\n").encode("cp1252"),
    "UTF-16": lambda f: text(f, sep="\t").encode("utf-16"),
    "old Mac": lambda f: text(f).replace("\n", "\r"),
    "titles": lambda f: "Loans, by region; draft\nTarget:,default\n\n" + text(f),
    "title that is the target": lambda f: "default\n" + text(f),
    "empty rows": lambda f: text(f).replace("no\n", "no\n\n,,,,\n  \n"),
    "footnotes": lambda f: text(f) + "\nSource: the bank, 2020\nUnaudited\n",
    "totals": lambda f: text(f) + "Total,9,9,,\n",
    "padding": lambda f: text(f).replace(",", " , "),
    "padding before quotes": lambda f: text(f, quoting=csv.QUOTE_ALL).replace(",", ", "),
    "trailing delimiters": lambda f: text(f).replace("\n", ",\n"),
    "letter case": lambda f: text(f).replace("yes", "YES", 2).replace("New York", "new  york", 1),
    **{f"missing as {m}": lambda f, m=m: text(f, na_rep=m) for m in ["NA", "?", ".", "#N/A", "-"]},
    "percent signs": lambda f: text(spelt(f, rate="{:.2%}".format)),
    "thousands": lambda f: text(spelt(f, income="{:,}".format, amount="${:,.2f}".format)),
    "German thousands": lambda f: text(
        spelt(
            f, **dict.fromkeys(["income", "amount", "rate"], lambda v: f"{v:,}".translate(GERMAN))
        ),
        sep=";",
    ),
    "Swiss thousands": lambda f: text(spelt(f, income=lambda v: f"{v:,}".replace(",", "'"))),
    "accountants' negatives": lambda f: text(spelt(f, rate=lambda v: f"({-v})" if v < 0 else v)),
    "minus signs": lambda f: text(f).replace(",-", ",−"),
    "full-width letters": lambda f: text(f).replace("New", "Ｎｅｗ", 1),
    "magnitudes": lambda f: text(spelt(f, income=lambda v: f"{v / 1000}K")),
    "units": lambda f: text(spelt(f, amount="{} kg".format)),
    "row numbers": lambda f: f.to_csv(),
    "row numbers saved twice": lambda f: text(f.rename_axis("Unnamed: 0").reset_index()),
    "R's row names": lambda f: f.to_csv(index_label=False),
}


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize("form", FORMS)
def test_a_saved_form_equals_its_clean_twin(loans, read, monkeypatch, form, large):
    if large:  # Read it as large files are, with its oddities below the rows that are sampled.
        monkeypatch.setattr(delimited, "_LARGE", 0)
        monkeypatch.setattr(delimited, "HEAD_ROWS", 12)
    assert read(FORMS[form](loans)).content == prepare(loans, "default").content


def test_a_large_regular_file_is_converted_as_it_is_parsed(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "_LARGE", 0)
    rows = "".join(f"00{i % 5};{i},25;{i % 2}\n" for i in range(30))
    (tmp_path / "a.csv").write_text("firm;x;y\n" + rows)
    frame, decimal, _ = read_table(tmp_path / "a.csv", FileOptions("y", entity="firm"))
    assert (frame.firm[3], frame.x[3], decimal) == ("001", 1.25, "comma")


def test_names_match_in_any_case_and_spacing(loans, read):
    data = read(
        text(loans.rename(columns=lambda name: f" {name.upper()} X")), "default_x", drop=["Rate x"]
    )
    assert list(data.X) == ["INCOME X", "AMOUNT X", "REGION X"]
    np.testing.assert_array_equal(data.y, loans.default == "yes")


def test_a_file_without_a_header_takes_names(loans, read):
    content = text(loans, header=False)
    with pytest.raises(InputError, match=r"row 1 looks like data.*dataset.columns"):
        read(content)
    assert read(content, columns=list(loans)).content == prepare(loans, "default").content


def test_a_label_that_spells_the_targets_name_is_no_header(loans, read):
    data = read(text(loans.replace({"default": {"yes": "default", "no": "paid"}})))
    assert (len(data), data.classes) == (40, ("paid", "default"))


def save_workbook(frame, path):
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"Read me": ["Loans"]}).to_excel(book, sheet_name="About")
        frame.to_excel(book, sheet_name="Loans", startrow=3, startcol=1, index=False)


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("a.xlsx", save_workbook),
        ("a.parquet", lambda frame, path: frame.to_parquet(path)),
        ("a.csv.gz", lambda frame, path: path.write_bytes(gzip.compress(text(frame).encode()))),
        ("a.rds", lambda frame, path: rdata.write_rds(path, frame)),
        ("a.RData", lambda frame, path: rdata.write_rda(path, {"loans": frame, "n": 1.0})),
        ("a.zip", lambda frame, path: frame.to_csv(path)),
        ("é [v=2], final.CSV", lambda frame, path: frame.to_csv(path)),
    ],
)
def test_every_format_gives_the_same_dataset(loans, tmp_path, name, save):
    loans["day"] = pd.date_range("2020-01-10", periods=40).strftime("%Y-%m-%d")
    saved = loans.astype({"day": "datetime64[s]"}) if name.endswith(("xlsx", "parquet")) else loans
    save(saved.astype(dict.fromkeys(saved.select_dtypes("str"), object)), tmp_path / name)
    data = load(tmp_path / name, "default", time="day")
    assert data.content == prepare(loans, "default", time="day").content


def test_a_stata_file_keeps_its_labels_and_dates(loans, tmp_path):
    loans = loans.rename(columns={"default": "bad"}).assign(day=pd.date_range("2020", periods=40))
    labelled = loans.astype({"region": "category", "bad": "category"})
    labelled.to_stata(tmp_path / "a.dta", write_index=False, version=118)
    data = load(tmp_path / "a.dta", "bad", time="day")
    assert data.content == prepare(loans, "bad", time="day").content


def test_an_arff_file_is_read_with_its_names_and_missing_values(read):
    head = "@relation r\n@attribute x numeric\n@attribute job {a,'b c'}\n@attribute y {good,bad}\n"
    data = read(head + "@data\n1,'b c',good\n?,a,bad\n3,?,good\n", "y", "a.arff")
    assert data.y.tolist() == [0, 1, 0] and data.X.job[0] == "b c"
    assert data.X.isna().to_numpy().tolist() == [[False, False], [True, False], [False, True]]


def test_a_sas_transport_file_is_read(read):
    def record(text):
        return text.ljust(80).encode()

    def header(kind, digits="0" * 30):
        return record(f"HEADER RECORD*******{kind:8}HEADER RECORD!!!!!!!{digits}")

    stamp = "01JAN20:00:00:00"
    system = f"9.4     Linux   {'':24}{stamp}"
    variables = b"".join(
        struct.pack(">hhhh8s68xl52x", kind, 0, 8, at + 1, name.ljust(8), 8 * at)
        for at, (kind, name) in enumerate([(1, b"X"), (2, b"Y")])
    )
    # In IBM's floating point, 0x41 followed by a hexadecimal digit is that digit.
    rows = b"".join(
        bytes([0x41, 16 * x]) + bytes(6) + (b"no", b"yes")[x % 2].ljust(8) for x in range(1, 6)
    )
    content = b"".join(
        [
            header("LIBRARY"), record(f"SAS     SAS     SASLIB  {system}"), record(stamp),
            header("MEMBER", "000000000000000001600000000140"), header("DSCRPTR"),
            record(f"SAS     LOANS   SASDATA {system}"), record(stamp),
            header("NAMESTR", "0000000002" + "0" * 20), variables.ljust(320), header("OBS"), rows,
        ]
    )  # fmt: skip
    data = read(content, "y", "a.xpt")
    assert (data.X.X.tolist(), data.y.tolist()) == ([1, 2, 3, 4, 5], [1, 0, 1, 0, 1])


def test_a_zip_of_several_files_needs_a_choice(loans, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("all.csv", text(loans))
        archive.writestr("__MACOSX/._all.csv", "x")
        archive.writestr("old/some.parquet", loans[:30].to_parquet())
    with pytest.raises(InputError, match=r"2 files.*dataset.sheet=all.csv"):
        load(tmp_path / "a.zip", "default")
    assert len(load(tmp_path / "a.zip", "default", sheet="old/some.parquet")) == 30


def test_r_integer64_columns_are_their_integers(tmp_path):
    from rdata.conversion import convert_python_to_r_data
    from rdata.unparser import unparse_file

    integers = np.array([637_000_000, -5, np.iinfo(np.int64).min, -3_000_000_000, -1, 2**40])
    frame = pd.DataFrame({"n": integers.view(float), "y": [0.0, 1.0] * 3})
    content = convert_python_to_r_data(frame)
    column = content.object.value[0]
    column.attributes = convert_python_to_r_data({"class": "integer64"}, file_type="rda").object
    column.info.attributes = column.info.object = True
    unparse_file(tmp_path / "a.rds", content)
    values = load(tmp_path / "a.rds", "y").X.n
    np.testing.assert_array_equal(values, [637e6, -5, np.nan, -3e9, -1, 2**40])


@pytest.mark.parametrize(
    ("encoding", "name", "labels"),
    [
        ("gbk", "收入", ["是", "否"]),
        ("gbk", "income", ["北京", "上海"]),
        ("shift_jis", "終値", ["はい", "いいえ"]),
        ("shift_jis", "income", ["トヨタ", "ソニー"]),
        ("cp1251", "доход", ["да", "нет"]),
    ],
)
def test_text_in_another_code_page_is_never_garbled(loans, read, pasted, encoding, name, labels):
    frame = pd.DataFrame({name: loans.income, "default": labels * 20})
    with pytest.raises(InputError, match=r"dataset\.encoding") as error:
        read(text(frame).encode(encoding))
    data = read(text(frame).encode(encoding), **pasted(error.value))
    assert (list(data.X), set(data.classes)) == ([name], set(labels))


def test_western_text_needs_no_encoding(loans, read):
    frame = loans.assign(region=["Größe", "situação", "Hyvää", "à 5 €"] * 10)
    assert set(read(text(frame).encode("cp1252")).X.region) >= {"Größe", "Hyvää"}


def test_several_possible_sheets_need_a_choice(loans, tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        loans.to_excel(book, sheet_name="All")
        loans[:30].to_excel(book, sheet_name="2020")
    with pytest.raises(InputError, match=r"2 sheets.*dataset.sheet=All"):
        load(tmp_path / "a.xlsx", "default")
    assert len(load(tmp_path / "a.xlsx", "default", sheet=2020)) == 30


@pytest.mark.parametrize(
    ("step", "spelling"),
    [
        *[("5D", s) for s in ["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%Y/%m/%d", "%Y%m%d", "%d%b%Y"]],
        *[("5D", s) for s in ["%d-%b-%y", "%A, %B %d, %Y", "%Y-%m-%d 00:00:00+02:00"]],
        *[("31h", s) for s in ["%Y-%m-%dT%H:%M:%SZ", "%m/%d/%Y %I:%M %p", "%d.%m.%Y %H:%M"]],
        *[("MS", s) for s in ["%Y%m", "%Y-%m", "%b %Y", "%b-%y", "%m/%Y", "%YM%m"]],
        ("YS", "%Y"),
    ],
)
def test_dates_in_any_spelling_and_newest_first_equal_their_twin(loans, read, step, spelling):
    loans["when"] = pd.date_range("1967-01-01", periods=40, freq=step)
    data = read(text(loans[::-1], date_format=spelling), time="when")
    assert data.content == prepare(loans, "default", time="when").content


def test_ambiguous_dates_stop_until_an_option_settles_them(loans, read):
    loans["when"] = pd.date_range("2020-01-01", periods=40, freq="MS")
    content, twin = text(loans, date_format="%d/%m/%Y"), prepare(loans, "default", time="when")
    with pytest.raises(InputError, match=r"'01/02/2020' in row 3.*command: dataset.dayfirst=true"):
        read(content, time="when")
    assert read(content, time="when", dayfirst=True).content == twin.content
    digits = text(loans, date_format="%d%m%Y")
    assert read(digits, time="when", date_format="%d%m%Y").content == twin.content


def test_dates_in_two_orders_are_refused(read):
    with pytest.raises(InputError, match="'01/15/2020' in row 4"):
        read("t,x,default\n13/01/2020,1,0\n14/01/2020,2,1\n01/15/2020,3,0\n", time="t")


def test_an_ambiguous_decimal_mark_stops_until_an_option_settles_it(read):
    content = "x;default\n1.234;0\n17;1\n2.500;0\n"
    with pytest.raises(InputError, match=r"'1.234' \('x', row 2\).*dataset.decimal"):
        read(content)
    assert read(content, decimal="comma").X.x.tolist() == [1234, 17, 2500]
    assert read(content, decimal="point").X.x.tolist() == [1.234, 17, 2.5]


@pytest.mark.parametrize(("between", "row"), [("", 42), ("\nLast year\n", 44)])
def test_a_second_table_stops_until_one_is_chosen(loans, read, between, row):
    content = text(loans) + between + text(loans[:25])
    with pytest.raises(InputError, match=f"second table starts in row {row}.*dataset.table=1"):
        read(content)
    assert read(content, table=1).content == prepare(loans, "default").content
    assert (len(read(content, table=2)), len(read(content, table="all"))) == (25, 65)


def test_a_second_table_with_other_columns_is_noticed(loans, read):
    content = text(loans) + "\nregion,count\nZürich,12\n"
    with pytest.raises(InputError, match="second table starts in row 43") as error:
        read(content)
    assert "table=all" not in str(error.value)
    assert len(read(content, table=1)) == 40


def test_a_table_of_years_is_not_joined_to_one_of_months(read):
    content = ",x,default\n202001,1,0\n202002,2,1\n\n,x,default\n2020,3,0\n2021,4,1\n"
    with pytest.raises(InputError, match="second table") as error:
        read(content)
    assert "table=all" not in str(error.value)
    with pytest.raises(InputError, match=r"cannot join.*\(202001, 2020\).*dataset.table=1"):
        read(content, table="all", time="column_1")


@pytest.mark.parametrize(
    ("usual", "odd"),
    [("20200{}", "2020"), ("2020010{}", "202001"), ("2020010{}", "0"), ("2020-0{}", "2020Q1"),
     ("2020-01-0{}", "Jan 2020"), ("160000000{}", "1600000000000")],
)  # fmt: skip
def test_a_time_that_mixes_spellings_is_refused(read, usual, odd):
    times = [*map(usual.format, range(1, 10)), odd]
    content = "t,x,default\n" + "".join(f"{t},{i},{i % 2}\n" for i, t in enumerate(times))
    with pytest.raises(InputError, match=f"mixes spellings.*'{odd}' in row 11"):
        read(content, time="t")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "x,default\n1,0\n2,1\n3,4,0\n5,1\n", "Row 4 has 3 cells"),
        ("a.csv", "default,x\n0,1\n1,2\n0\n", "Row 4 has 1 cell,.*dataset.pad_rows=true"),
        ("a.csv", 'default,x\n0,a\n1,"b\n0,c\n1,d\n', "quote opened in row 3"),
        ("a.csv", "x,default\n", "no rows"),
        ("a.csv", "", "is empty"),
        ("a.csv", "\n\n", "are empty"),
        ("a.csv", bytes(range(256)) * 9, "is not text"),
        ("a.csv", "x,defaults\n1,0\n2,1\n", "Did you mean 'defaults'"),
        ("a.csv", "default" + ",x" * 20_000, "20,001 columns"),
        ("a.xlsx", "x,default\n", "cannot be read as a workbook"),
        ("a.parquet", "x,default\n", "cannot be read as Parquet"),
        ("a.rds", "x,default\n", "cannot be read as R data"),
    ],
    ids=range(12),
)
def test_damaged_files_get_one_line(read, name, content, message):
    with pytest.raises(InputError, match=message) as error:
        read(content, name=name)
    assert "\n" not in str(error.value)


def test_the_size_limit_holds_after_unpacking(read, monkeypatch):
    monkeypatch.setattr(formats, "MAX_BYTES", 1_000)
    with pytest.raises(InputError, match="more than the limit"):
        read(gzip.compress(b"x,default\n" + b"1,0\n" * 1_000), name="a.csv.gz")


def test_a_wrong_path_gets_the_nearest_file(tmp_path):
    (tmp_path / "loans.csv").touch()
    with pytest.raises(InputError, match=r"Did you mean 'loans.csv'"):
        load(tmp_path / "loan.csv", "default")


@settings(max_examples=30)
@given(
    seed=st.integers(0, 10_000),
    delimiter=st.sampled_from(",;\t|"),
    german=st.booleans(),
    number=st.sampled_from(["{:.2f}", "{:,.2f}", " {:.2f} ", "{:,.0%}"]),
    missing=st.sampled_from(["", "NA", "?", ".", "#N/A"]),
    date=st.sampled_from(["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%d %b %Y", "%Y%m%d"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "cp1252", "utf-16"]),
    titles=st.integers(0, 3),
    numbered=st.booleans(),
)
def test_random_tables_are_read_back(
    tmp_path_factory, seed, delimiter, german, number, missing, date, encoding, titles, numbered
):
    rng = np.random.default_rng(seed)
    n = int(rng.integers(20, 50))
    values = (rng.normal(size=(n, 3)) * [1, 100, 100_000]).round(2)
    values[rng.random((n, 3)) < 0.1] = np.nan
    towns = rng.choice(["Köln", 'a "b"', "c, d; e"], n)
    dates, y = pd.date_range("2020-01-01", periods=n), rng.permutation(n) % 2

    def cell(value):
        spelling = number.format(value)
        return missing if np.isnan(value) else spelling.translate(GERMAN) if german else spelling

    out = io.StringIO()
    writer = csv.writer(out, delimiter=delimiter)
    writer.writerows([["Report of 2020"], [], ["Made by", "the bank"]][:titles])
    writer.writerow([""] * numbered + ["Date", "a", "b", "c", "town", " Y "])
    for i in rng.permutation(n):
        row = [dates[i].strftime(date), *map(cell, values[i]), towns[i], ["no", "Yes "][y[i]]]
        writer.writerows([[i + 1] * numbered + row] + [[]] * int(rng.random() < 0.1))
    path = tmp_path_factory.mktemp("random") / "table.txt"
    path.write_bytes(out.getvalue().encode(encoding))

    data = load(path, "y", time="date")
    np.testing.assert_array_equal(data.X[["a", "b", "c"]], values)
    assert (data.X.town.tolist(), data.y.tolist()) == (towns.tolist(), y.tolist())
    np.testing.assert_array_equal(data.time, dates)


@pytest.mark.parametrize(
    ("name", "target", "shape", "first"),
    [
        ("fred_vix.csv", "VIXCLS", (1_265, 4), 19.59 / 22.47 - 1),
        ("french_5_factors.csv", "Mkt-RF", (714, 5), -0.39),
        ("german_panel_semicolon.csv", "fkq", (1_370, 13), None),
        ("islr_default.xlsx", "default", (10_000, 3), 0),
        ("german_credit.arff", "class", (1_000, 20), 0),
        ("home_equity.sas7bdat", "BAD", (5_960, 12), 1),
        ("french_3_factors.zip", "Mkt-RF", (1_129, 3), 2.96),
        ("moutai_gbk.csv", "求和项:low", (3_867, 4), 5.484 / 5.205 - 1),
        ("wide_prices.csv", "AAPL", (132_846, 4), 0.332589 / 0.314732 - 1),
        ("yahoo_dax_newest_first.csv", "Close", (2_848, 4), None),
        ("yfinance_three_headers.csv", "Close", (457, 4), None),
    ],
)
def test_real_files_load_within_two_commands(shared_data, pasted, name, target, shape, first):
    path = shared_data / "as-saved" / name
    try:
        data = load(path, target)
    except InputError as error:
        data = load(path, **{"target": target} | pasted(error))
    assert data.X.shape == shape
    assert first is None or data.y[0] == first
    assert (data.time is None) == name.startswith(("islr", "german_credit", "home"))
