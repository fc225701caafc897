"""Files with a column per trial."""

import numpy as np
import pandas as pd
import pytest

from tests.data.writers import FEATURES, SCORE, score, trials

SAVERS = {
    "a.csv": lambda frame, path: frame.to_csv(path),
    "no header.csv": lambda frame, path: frame.to_csv(path, header=False),
    "spaces.txt": lambda frame, path: frame.to_csv(path, sep=" ", index_label="name"),
    "named.csv": lambda frame, path: frame.add_prefix("trial_").to_csv(path, index_label="unit"),
    "a.xlsx": lambda frame, path: frame.to_excel(path),
    "a.parquet": lambda frame, path: frame.astype(str).add_prefix("t").to_parquet(path),
}


@pytest.mark.parametrize("labels", [("car", "face", "kiwi"), (0, 1, 2)])
@pytest.mark.parametrize(
    "order", [[*FEATURES, "label"], ["label", *FEATURES]], ids=["last", "first"]
)
@pytest.mark.parametrize("name", SAVERS)
def test_the_refusal_offers_the_setting_that_reads_it(load, refusal, tmp_path, name, order, labels):
    SAVERS[name](trials(labels)[order].astype(object).T, tmp_path / name)
    assert "dataset.transpose=true" in refusal(tmp_path / name)
    data = load(tmp_path / name, transpose=True)
    assert (list(data.X), data.y[:3].tolist(), score(data)) == (FEATURES, list(labels), SCORE)


def test_it_is_offered_when_the_labels_come_after_many_features(refusal):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(8, 300))).add_prefix("u")
    assert "dataset.transpose=true" in refusal(frame.assign(label=["a", "b"] * 4).T.to_csv())


def test_a_fault_is_placed_as_the_editor_shows_it(refusal):
    rows = "a,1.5,2.5,oops,0.5\nb,4,2,7,1\nlabel,x,y,x,y\n"
    assert "column 4, row 'a': 'oops'" in refusal(rows, transpose=True)
    assert "row 2 has 4 cells where 5" in refusal(rows.replace("4,2", "4"), transpose=True)


def test_transposing_a_plain_table_is_refused(refusal):
    assert "Remove dataset.transpose" in refusal(trials().to_csv(index=False), transpose=True)
