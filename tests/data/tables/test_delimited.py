import csv
import gzip
import io

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

HEADER = "rate,count,label\n"
BODY = "1.5,7,car\n-2.25,3,face\n1200.5,9,car\n0.5,4,face\n3.5,2,car\n6.5,8,face\n"
CLEAN = HEADER + BODY
X = [[1.5, 7], [-2.25, 3], [1200.5, 9], [0.5, 4], [3.5, 2], [6.5, 8]]
Y = ["car", "face"] * 3
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def with_row_names(template):
    return "".join(template.format(n) + row for n, row in enumerate(BODY.splitlines(True), 1))


AS_SAVED = {
    "title": "Session 4, monkey B\n\n" + CLEAN,
    "padded title": "Session 4,,\n,,\n" + CLEAN,
    "export details": "# rate: 1000\nsampling,1000\ntarget,label\n" + CLEAN,
    "separator line": "sep=;\n" + EUROPEAN,
    "group names": "Neural,,Behaviour\n" + CLEAN,
    "units": HEADER + "Hz,spikes,\n" + BODY,
    "totals": CLEAN + "1210.25,33,\n",
    "named totals": CLEAN + "201.7,5.5,Mean\n",
    "footnote": CLEAN + "Source: our own lab,,\n",
    "comments": CLEAN.replace("0.5,4", "# break\n0.5,4") + "# end\n",
    "empty rows": CLEAN.replace("0.5,4", "\n  \n,,\n0.5,4") + ",,\n" * 300,
    "many empty rows first": "\n" * 300 + CLEAN,
    "empty columns": "".join(f",{row},,\n" for row in CLEAN.splitlines()),
    "trailing delimiter in rows": HEADER + BODY.replace("\n", ",\n"),
    "trailing delimiter in header": "rate,count,label,\n" + BODY,
    "spaces": CLEAN.replace(",", " , "),
    "thousands commas": CLEAN.replace("1200.5", '"1,200.5"'),
    "thousands points": EUROPEAN.replace("1200,5", "1.200,5"),
    "thousands spaces": EUROPEAN.replace("1200,5", "1\u00a0200,5"),
    "quoted decimal commas": "".join(
        '"' + row.replace(";", '","') + '"\n' for row in EUROPEAN.splitlines()
    ),
    "Fortran exponents": CLEAN.replace("1200.5", "1.2005D+03"),
    "typographic minus": CLEAN.replace("-", "−"),
    "spaces between columns": CLEAN.replace(",", " "),
    "aligned columns": "".join(
        "".join(cell.rjust(9) for cell in row.split(",")) + "  \n" for row in CLEAN.splitlines()
    ),
    "spaces and decimal commas": EUROPEAN.replace(";", " "),
    "spaces and a tab": CLEAN.replace(",", " ").replace(" c", "\tc").replace(" f", "\tf"),
    "spaces under a title": "Session 4, with monkey B\n" + CLEAN.replace(",", " "),
    "spaces and comments": CLEAN.replace(",", " ").replace("0.5 4", "# a short break\n0.5 4"),
    "spaces and R row names": '"rate" "count" "label"\n'
    + with_row_names('"{}",').replace(",", " "),
    "pandas index": "," + HEADER + with_row_names("{},"),
    "R row names": '"rate","count","label"\n' + with_row_names('"{}",'),
}


@pytest.mark.parametrize("form", AS_SAVED)
def test_a_table_reads_the_same_however_it_was_saved(load, form):
    data = load(AS_SAVED[form])
    assert list(data.X) == ["rate", "count"]
    assert_array_equal(data.X, X)
    assert data.y.tolist() == Y


@pytest.mark.parametrize("form", AS_SAVED)
def test_the_header_is_found_without_a_target_to_look_for(load, form):
    assert_array_equal(load(AS_SAVED[form], target=()).X, X)


@pytest.mark.parametrize("form", ["title", "units", "totals", "footnote", "pandas index"])
def test_what_is_left_out_is_noted(load, form):
    assert len(load(AS_SAVED[form]).notes) == 1
    assert load(CLEAN).notes == ()


def test_a_file_without_a_header_keeps_its_first_row(load):
    data = load(BODY, "column_3")
    assert_array_equal(data.X, X)
    assert list(data.X) == ["column_1", "column_2"]


@pytest.mark.parametrize(
    ("header", "target"),
    [("0,1,2", "2"), ("400.5,402,label", "label"), ("# rate,count,label", "label")],
)
def test_names_may_look_like_numbers_or_comments(load, header, target):
    assert_array_equal(load(f"{header}\n{BODY}", target).X, X)


def test_a_total_is_known_by_the_target_too(load):
    rows = "1,5;7\n2,5;3,5\n0,5;9\n4,5;4\n3,5;2\n6,5;8\n19;33,5\n"
    assert len(load("rate;label\n" + rows, classes=False).y) == 6


def test_what_numpy_saves_is_read_back(load, tmp_path):
    path, values = tmp_path / "trials.txt", np.column_stack([X, [1, 2] * 3])
    np.savetxt(path, values, header="rate count label")
    assert_array_equal(load(path).X, X)
    assert_array_equal(load(path).y, np.array([1, 2] * 3), strict=True)
    np.savetxt(path, values)
    assert_array_equal(load(path, "column_3").X, X)


def test_a_list_of_numbers_in_a_cell_does_not_make_spaces_the_delimiter(load):
    data = load("rate,pixels,label\n1.5,7 8 9 3,car\n2.5,4 5 6 1,face\n0.5,4 4 6 1,car\n")
    assert data.X.to_dict("list") == {"rate": [1.5, 2.5, 0.5]}


@pytest.mark.parametrize("delimiter", ", ")
@pytest.mark.parametrize("above", ["", "a,b,c\n", "0,1,2\n", "Monday\n"])
def test_names_are_given_to_the_columns(load, above, delimiter):
    data = load((above + BODY).replace(",", delimiter), names=["rate", "count", "label"])
    assert data.X.to_dict("split")["data"] == X
    assert (list(data.X), data.y.tolist()) == (["rate", "count"], Y)


@pytest.mark.parametrize("first", ["1,2,3,4,5", "7,2,9,4,rare"])
def test_given_names_keep_a_first_row_that_looks_like_a_header(load, first):
    last = "car" if "rare" in first else "5"
    data = load(f"{first}\n4,8,1,9,{last}\n6,3,5,2,{last}\n", names=[*"abcd", "label"])
    assert len(data.X) == 3


@pytest.mark.parametrize("names", [["a", "label"], ["a", "b", "c", "label"]])
def test_a_wrong_number_of_names_is_refused(refusal, names):
    assert f"has 3 columns, but dataset.names has {len(names)}" in refusal(BODY, names=names)


def test_commas_in_names_do_not_outvote_semicolons(load):
    data = load("rate, Hz;label\n1,5;car\n2,5;face\n")
    assert data.X.to_dict("list") == {"rate, Hz": [1.5, 2.5]}


def test_decimal_commas_are_found_below_the_first_lines(load):
    data = load("a;label\n" + "3;x\n7;y\n" * 150 + "2,5;x\n")
    assert data.X["a"].tolist() == [3, 7] * 150 + [2.5]


def test_the_end_of_a_long_file_is_held_to_the_same_rules(load, refusal):
    long = ";".join(f"u{n}" for n in range(300)) + ";label\n" + ("3;" * 300 + "x\n") * 4200
    assert load(long + "−2,5;" * 300 + "y\n").X["u7"].tolist() == [3] * 4200 + [-2.5]
    assert "row 4202, column 'u0': 'oops'" in refusal(long + "oops;" + "3;" * 299 + "y\n")
    assert "row 4202 has 2 cells" in refusal(long + "3;3")


def test_other_columns_settle_what_a_lone_mark_means(load):
    assert load("a;b;label\n1.250;0,5;x\n2.500;1,5;y\n").X["a"].tolist() == [1250, 2500]
    assert load('a,b,label\n"1,250",0.5,x\n"2,500",1.5,y\n').X["a"].tolist() == [1250, 2500]


def test_a_cell_may_span_lines_between_cells_with_commas(load):
    assert load('a,label,b\n"1,5","two\nlines","2,5"\n').y.tolist() == ["two\nlines"]


def test_percentages_are_fractions_as_in_a_workbook(load):
    assert load("a,label\n50%,x\n12.5 %,y\n").X["a"].tolist() == [0.5, 0.125]


@pytest.mark.parametrize("mark", ["", "NA", "n/a", "NaN", "null", "None", "#N/A", "?", "-", " NA "])
def test_usual_spellings_of_a_missing_value(load, mark):
    assert_array_equal(load(f"a,label\n{mark},x\n2.5,y\n").X["a"], [np.nan, 2.5])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("word", ["µV", "±", "²", "€", "–x", "×", "‰", "é", "São"])
def test_a_lone_symbol_is_decoded_as_it_was_written(load, encoding, word):
    data = load(f"{word},label\n1.5,{word}\n2.5,{word}\n".encode(encoding))
    assert [*data.X, *data.y] == [word] * 3


def test_another_encoding_can_be_named(load):
    content = "率,label\n1.5,顔\n2.5,車\n".encode("shift_jis")
    assert load(content, encoding=("shift_jis",)).y.tolist() == ["顔", "車"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\n \n", "is empty"),
        (",,\n,,\n", "is empty"),
        (HEADER, "no rows of data"),
        ("rate\n1\n2\n", "no commas, semicolons, tabs or spaces"),
        ("rate count label\n1.5 2 car\n2.5 face\n3.5 1 car\n4.5 7 car\n", "row 3 has 2 cells"),
        ("rate count label\n1.5 car\n" + BODY.replace(",", " "), "row 2 has 2 cells"),
        ("firing rate count label\n" + BODY.replace(",", " "), "row 1 has 'label', but not one"),
        (CLEAN + "2.5,1", "row 8 has 2 cells where 3"),
        (CLEAN + "2,5,1,car\n", "row 8 has 4 cells where 3"),
        (HEADER + BODY.replace(".", ","), "row 2 has 4 cells where 3"),
        (HEADER + BODY.replace("\n", ",\n") + "2.5,car,\n", "row 8 has 3 cells"),
        (CLEAN + '2.5,1,"ca', "row 8 opens a quote"),
        (CLEAN + '2.5,1,"\n3.5,1,"\n', "row 8 opens a quote"),
        (CLEAN + "2.5,1\0\0\0,car\n", "row 8 holds NUL"),
        (CLEAN + "inf,1,car\n", "row 8, column 'rate' is infinite"),
        (f'Title\n\n{HEADER}1.5,2,"two\nlines"\n\n{BODY}oops,1,car\n', "row 13, column 'rate'"),
        (CLEAN + '"2,5",1,car\n', "'2,5' has another decimal mark"),
        ("a;label\n1.250;x\n987;y\n", "'1.250' could mark decimals or thousands"),
        (CLEAN + CLEAN, "row 8, column 'rate': 'rate' is not a number"),
        ("a\tlabel\n1,250\tx\n2,500\ty\n", "'1,250' could mark decimals or thousands"),
        (bytes(range(256)) * 20, "is not text"),
    ],
)
def test_bad_files_are_refused_with_cause_and_place(refusal, content, message):
    assert message in refusal(content)


def test_a_truncated_gzip_is_refused(refusal):
    assert "cut short" in refusal(gzip.compress(CLEAN.encode())[:-12], name="trials.csv.gz")


@pytest.mark.parametrize("name", ["a.xlsx", "a.xls", "a.parquet", "a.npz", "a.mat", "a.csv.gz"])
def test_a_file_that_is_not_what_its_name_says_is_refused(refusal, name):
    assert "not the format that its name says" in refusal(CLEAN * 3, name=name)


def test_a_wrong_path_is_refused_with_the_nearest_file(refusal, tmp_path):
    (tmp_path / "trials.csv").write_text(CLEAN)
    assert "Did you mean 'trials.csv'" in refusal(tmp_path / "trails.csv")
    assert "is a folder" in refusal(tmp_path)


NAMES = [
    "rate",
    "T (°C)",
    "x;y",
    "a, b",
    'the "best"',
    "$cost",
    "${x}",
    "=1+1",
    "µV",
    "u[0]",
    "450",
]
LABELS = ["car", "None", "très bien", "a, b", "x;y", 'say "hi"', "two\nlines", "-", "Köln", "<b>"]
OTHER_SCRIPTS = ["顔", "лицо", "🙂"]


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def random_table(rng, labels):
    n_rows, n_columns = pick(rng, 6, 30, 250), rng.integers(1, 7)
    names = rng.choice(NAMES, n_columns, replace=False).tolist()
    X = np.column_stack(
        [rng.normal(0, pick(rng, 5, 3000), n_rows).round(pick(rng, 0, 2, 3, 9)) for _ in names]
    )
    X[0] = 0.5  # so that no column is all missing, and the decimal mark shows
    X[1:][rng.random((n_rows - 1, n_columns)) < pick(rng, 0, 0.2)] = np.nan
    if rng.random() < 0.5:
        return names, X, rng.normal(0, 50, n_rows).round(2).tolist()
    return names, X, np.resize(rng.choice(labels, 3, replace=False), n_rows).tolist()


def written(rng, names, X, y):
    delimiter, decimal = pick(rng, ",", ";", "\t"), pick(rng, ".", ",")
    mark, pad = pick(rng, "", "NA", "NaN", "n/a", "-"), pick(rng, "", " ")
    position, trailing = rng.integers(len(names) + 1), [""] * pick(rng, 0, 0, 2)

    def spell(cell):
        if isinstance(cell, float):
            cell = mark if np.isnan(cell) else repr(cell).removesuffix(".0").replace(".", decimal)
        return pad + cell + pad

    rows = [[], ["Recording 12"], []] if rng.random() < 0.3 else []
    target = pick(rng, "label", "Label")
    for cells, label in zip([names, *X.tolist()], [target, *y], strict=True):
        rows.append([*map(spell, [*cells[:position], label, *cells[position:]]), *trailing])
        if rng.random() < 0.05:
            rows.append(pick(rng, [], [""] * len(rows[-1])))
    text = io.StringIO()
    quoting = pick(rng, csv.QUOTE_MINIMAL, csv.QUOTE_ALL)
    csv.writer(text, delimiter=delimiter, quoting=quoting, lineterminator="\n").writerows(rows)
    return text.getvalue().replace("\n", pick(rng, "\n", "\r\n", "\r"))


@pytest.mark.parametrize("seed", range(200))
def test_random_tables_in_random_dialects_read_back(load, seed):
    rng = np.random.default_rng(seed)
    encoding = pick(rng, "utf-8", "utf-8-sig", "utf-16", "cp1252")
    names, X, y = random_table(rng, LABELS + ([] if encoding == "cp1252" else OTHER_SCRIPTS))
    content, name = written(rng, names, X, y).encode(encoding), "trials.csv"
    if rng.random() < 0.2:
        content, name = gzip.compress(content), "trials.tsv.gz"
    data = load(content, name=name, max_gaps=1, classes=isinstance(y[0], str))
    assert list(data.X) == names
    assert_allclose(data.X, X, rtol=1e-15)
    assert data.y.tolist() == y
