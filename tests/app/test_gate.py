import mlflow
import numpy as np
import pandas as pd
import pytest

GATE = ["dataset=iris", "estimator=lda", "sweep=none", "require_goal=true"]
FILE = ["dataset=file", "dataset.path=rows.csv", "dataset.target=state", "sweep=none"]


@pytest.fixture
def rows(folder):
    """Heat tells the state at site a, and nothing at site b."""
    rng, is_fault = np.random.default_rng(0), np.arange(400) % 2
    site = np.repeat(["a", "b"], 200)
    heat = rng.normal(size=400) + 3 * is_fault * (site == "a")
    table = pd.DataFrame({"heat": heat, "site": site, "state": np.where(is_fault, "fault", "ok")})
    table.to_csv("rows.csv", index=False)
    return table


def test_a_missed_goal_exits_with_3_and_leaves_a_whole_run(fdc, records):
    outcome = fdc(*GATE, "goal=0.999")
    assert outcome.code == 3
    assert outcome.err.endswith("require_goal is not met: the goal is missed.\n")
    (run,) = records.runs()
    assert run.info.status == "FINISHED"
    assert {"report.html", "predictions.png"} <= records.artifacts(run)
    assert fdc(*GATE, "goal=0.999", "resume=true").code == 3


@pytest.mark.stress
def test_the_other_jobs_of_a_multirun_go_on(fdc, records):
    outcome = fdc("-m", *GATE, "goal=0.999,0.9")
    assert (outcome.code, records.statuses()) == (3, ["FINISHED"] * 3)
    assert outcome.err.endswith("not met: goal=0.999 (the goal is missed).\n")


@pytest.mark.stress
def test_a_child_at_chance_fails_the_gate_without_a_goal(rows, fdc, records):
    outcome = fdc(*FILE, "by=site", "require_goal=true")
    assert (outcome.code, records.statuses()) == (3, ["FINISHED"] * 3)
    assert outcome.err.endswith("not met: site=b (the model is not shown to beat chance).\n")


@pytest.mark.stress
@pytest.mark.parametrize("sweep", ["none", "forward"])
def test_the_saved_model_applies_its_threshold(rows, finished, records, sweep):
    at_fpr = ["scoring=recall_at_fpr", "max_fpr=0.1", "positive_label=fault", "refit=true"]
    run = finished(
        *FILE[:-1], f"sweep={sweep}", "dataset.features=[heat]", *at_fpr, "holdout.size=100"
    )
    model = mlflow.pyfunc.load_model(str(records.file(run, "model")))
    is_alarm, is_fault = model.predict(rows[["heat"]]) == "fault", rows["state"] == "fault"
    assert is_alarm[:300][~is_fault[:300]].mean() == pytest.approx(0.1, abs=0.02)
    metrics = run.data.metrics
    assert is_alarm[300:][is_fault[300:]].mean() == pytest.approx(metrics["holdout_score"])
    assert is_alarm[300:][~is_fault[300:]].mean() == pytest.approx(metrics["holdout_false_alarms"])
