import json

import pandas as pd

from fdc_tracking.tracking.families import hand_to_parent, runs_meant
from fdc_tracking.tracking.runs import Destination
from fdc_tracking.tracking.ui import MOST_RUNS_NAMED, save_view
from tests.harness import QUICK


def start_family(folder, size):
    home = Destination.for_command(folder, uri=None, experiment=None, run_name=None)
    parent = home.start("parent")
    jobs = Destination(home.store, home.experiment_id, parent.id)
    return parent, [jobs.start(f"job {number}") for number in range(size)]


def test_comparing_a_resumed_multirun_includes_the_jobs_that_it_reused(finished, records):
    finished("-m", *QUICK, "estimator=lda,knn")
    resumed = finished("-m", *QUICK, "estimator=lda,knn,gaussian_nb", "resume=true")
    assert list(records.children(resumed)) == ["gaussian_nb"]
    ranking = pd.read_csv(records.file(finished("compare", resumed.info.run_id), "ranking.csv"))
    assert sorted(ranking["run"]) == ["gaussian_nb", "knn", "lda"]


def test_a_job_taken_from_a_failed_parent_counts_for_both_until_it_is_deleted(folder):
    former, (job,) = start_family(folder, 1)
    job.finish()
    former.abort("FAILED", "another job failed.")
    parent, _ = start_family(folder, 0)
    store = parent.store
    hand_to_parent(store, parent.id, store.get(job.id), "renamed")
    assert store.get(job.id).parent_id == parent.id
    assert [(run.id, run.name) for run in runs_meant(store, former.id)] == [(job.id, "job 0")]
    assert [(run.id, run.name) for run in runs_meant(store, parent.id)] == [(job.id, "renamed")]
    store.client.delete_run(job.id)
    assert [run.id for run in runs_meant(store, parent.id)] == [parent.id]


def test_the_view_of_a_large_family_selects_every_child(folder, records):
    parent, jobs = start_family(folder, MOST_RUNS_NAMED + 1)
    save_view(parent, [parent.store.get(job.id) for job in jobs], [])
    (view,) = records.client.get_experiment(parent.experiment_id).tags.values()
    condition = json.loads(json.loads(view)["state"])["searchFilter"]
    assert len(records.client.search_runs([parent.experiment_id], condition)) == len(jobs)
