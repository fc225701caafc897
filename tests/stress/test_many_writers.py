import pytest

from tests.harness import FDC, QUICK, Records, finish, run, start

pytestmark = pytest.mark.stress


def test_eight_commands_at_once_in_an_empty_folder(tmp_path):
    processes = [start([*FDC, *QUICK], tmp_path) for _ in range(8)]
    outcomes = [finish(process) for process in processes]
    assert [outcome.code for outcome in outcomes] == [0] * 8, [outcome.err for outcome in outcomes]
    records = Records.in_folder(tmp_path)
    assert len(records.runs()) == 8
    assert len({run.info.experiment_id for run in records.runs()}) == 1
    for each in records.runs():
        records.assert_whole(each)


def test_a_hundred_jobs_are_children_of_one_parent(folder, records):
    outcome = run([*FDC, "-m", *QUICK, "seed=range(100)", "hydra/launcher=joblib"], folder)
    assert outcome.code == 0, outcome.err
    parent = records.runs()[0]
    assert records.statuses() == ["FINISHED"] * 101
    assert records.children(parent).keys() == {f"seed={seed}" for seed in range(100)}
    assert len(records.file(parent, "ranking.csv").read_text().splitlines()) == 1 + 100
