import numpy as np
import pytest
from numpy.testing import assert_array_equal

HEAD = """\
% A comment
@RELATION 'my trials'
@ATTRIBUTE "rate (Hz)" REAL
@attribute 'x' integer
@attribute note string
@attribute day date "yyyy-MM-dd"
@attribute label {car, 'très, bien', "O'Brien", 'it\\'s'}

@DATA
"""
ROWS = """\
1.5,7,plain,2024-01-05,car
% Another
?, 3, 'a, b', 2024-01-06, 'très, bien'
0.5,9,?,2024-01-07,"O'Brien"
2.5,4,more,2024-01-08,'it\\'s'
3.5,1,more,2024-01-09,?
"""


@pytest.mark.parametrize("name", ["trials.arff", "trials.txt"])
def test_quotes_accents_strings_dates_and_missing_values(load, name):
    data = load(HEAD + ROWS, name=name, missing=[])
    assert list(data.X) == ["rate (Hz)", "x"]
    assert_array_equal(data.X, [[1.5, 7], [np.nan, 3], [0.5, 9], [2.5, 4]])
    assert data.y.tolist() == ["car", "très, bien", "O'Brien", "it's"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (HEAD, "no rows of data"),
        (HEAD + ROWS + "1.5,7,a,2024-01-05,car,4\n", "row 16 has 6 cells"),
        (HEAD + ROWS + "1.5,7\n", "row 16 has 2 cells"),
        (HEAD + ROWS + "1.5,7,a,2024-01-05,cra\n", "row 16, column 'label': 'cra' is none of"),
        (HEAD + ROWS + "oops,7,a,2024-01-05,car\n", "row 16, column 'rate (Hz)': 'oops'"),
        (HEAD + "{0 1.5, 4 car}\n", "row 10 is in sparse ARFF"),
        (ROWS, "is not ARFF"),
    ],
)
def test_bad_files_are_refused_with_cause_and_place(refusal, content, message):
    assert message in refusal(content, name="trials.arff")
