import datetime

import openpyxl
import pytest
import xlwt
from numpy.testing import assert_array_equal

ROWS = [["rate", "count", "label"], [1.5, 7, "car"], [2.5, 3, "car"], [0.5, 9, "face"]]
X = [row[:2] for row in ROWS[1:]]
NOTES = [["Recorded by A. B."], ["Rig", 3]]


@pytest.fixture
def workbook(tmp_path):
    def save(edit=lambda book: None, **sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            for row in rows:
                sheet.append(row)
        edit(book)
        book.save(tmp_path / "trials.xlsx")
        return tmp_path / "trials.xlsx"

    return save


def test_titles_margins_dates_and_totals_are_left_out(load, workbook):
    days = ["day", *(datetime.date(2024, 1, day) for day in (5, 6, 7))]
    rows = [[None, day, *row] for day, row in zip(days, ROWS, strict=True)]
    data = load(workbook(Data=[["Session 4"], [], *rows, [], [None, "Total", 4.5, 19]]), ())
    assert_array_equal(data.X, X)
    assert "Left out dates and times: 'day'." in data.notes


def test_numbers_stored_as_text_are_numbers(load, workbook):
    rows = [ROWS[0], ["1,5", " 7 ", 1], [2.5, "3", "2"], ["0,5", 9, 1.0]]
    data = load(workbook(Data=rows))
    assert_array_equal(data.X, X)
    assert data.y.tolist() == [1, 2, 1]


def test_a_merged_label_belongs_to_all_of_its_rows(load, workbook):
    path = workbook(lambda book: book["Data"].merge_cells("C2:C3"), Data=ROWS)
    assert load(path).y.tolist() == ["car", "car", "face"]


@pytest.mark.parametrize("cell", ["#DIV/0!", "oops", datetime.date(2024, 5, 1)])
def test_a_stray_cell_is_refused_with_the_sheets_row_number(refusal, workbook, cell):
    message = refusal(workbook(Data=[[], *ROWS, [], [cell, 1, "car"]]))
    assert f"row 7, column 'rate': '{cell}' is not a number" in message


def test_the_only_sheet_that_fits_is_read(load, workbook):
    data = load(workbook(Notes=NOTES, Empty=[], Data=ROWS))
    assert_array_equal(data.X, X)
    assert "Read sheet 'Data'" in data.notes[0]


def test_two_sheets_that_fit_need_a_choice(load, refusal, workbook):
    path = workbook(Monday=ROWS, Tuesday=ROWS[:3])
    assert "'Monday', 'Tuesday'. Choose one with dataset.sheet" in refusal(path)
    assert "Did you mean 'Tuesday'" in refusal(path, sheet="Tusday")
    assert len(load(path, sheet="tuesday").X) == 2


def test_empty_workbooks_are_refused(refusal, workbook):
    assert "is empty" in refusal(workbook(Data=[]))
    assert "no rows of data" in refusal(workbook(Data=ROWS[:1]))


def test_a_cell_in_the_far_corner_is_refused(refusal, workbook):
    assert "limit" in refusal(workbook(lambda book: book["Data"].cell(2**20, 2**14, 1), Data=ROWS))


def test_xls(load, tmp_path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Data")
    for number, row in enumerate(ROWS):
        for position, cell in enumerate(row):
            sheet.write(number, position, cell)
    book.save(tmp_path / "trials.xls")
    assert_array_equal(load(tmp_path / "trials.xls").X, X)


def test_truth_values_are_classes_as_the_sheet_shows_them(load, workbook):
    path = workbook(Data=[["rate", "label"], [1.5, True], [0.5, False]])
    assert load(path).y.tolist() == ["TRUE", "FALSE"]
    assert load(path, "rate", classes=False).X["label"].tolist() == [1, 0]


def test_a_label_merged_across_trials_belongs_to_all_of_them(load, workbook):
    columns = [list(column) for column in zip(*ROWS, strict=True)]
    path = workbook(lambda book: book["Data"].merge_cells("B3:C3"), Data=columns)
    assert load(path, transpose=True).y.tolist() == ["car", "car", "face"]


def test_given_names_need_only_fit_the_sheet_with_the_data(load, workbook):
    data = load(workbook(Notes=NOTES, Data=[[None, *row] for row in ROWS[1:]]), names=ROWS[0])
    assert_array_equal(data.X, X)
