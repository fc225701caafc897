"""Random tables, written in random dialects, read back as the same values."""

import csv
import gzip
import io

import numpy as np
import pytest
from numpy.testing import assert_allclose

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
