"""Dask and submitit, on this machine."""

import os
import signal

import pytest
from distributed import LocalCluster

from tests.harness import finish

pytestmark = pytest.mark.stress


@pytest.fixture
def cluster(study, monkeypatch):
    monkeypatch.syspath_prepend(study.folder)  # the workers import the user's estimator
    options = {"host": "127.0.0.1", "dashboard_address": None}
    http = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(
        n_workers=2, threads_per_worker=1, scheduler_kwargs=http, **options
    ) as cluster:
        yield cluster


@pytest.mark.parametrize("kill", [False, True])
def test_dask_gives_the_serial_scores_even_when_a_worker_dies(study, records, cluster, kill):
    study.command[study.command.index("n_jobs=1")] = f"dask.address={cluster.scheduler_address}"
    workers = {nanny.pid for nanny in cluster.workers.values()}
    process = study.start_held(6, "estimator.seconds=0.1")
    assert study.fits()[-1] in workers
    if kill:
        os.kill(study.fits()[-1], signal.SIGKILL)
    study.release()
    outcome = finish(process)
    assert outcome.code == 0, outcome.err
    assert process.pid not in study.fits()
    if not kill:
        assert set(study.fits()) == workers
        arrivals = map(int, (study.folder / "arrivals").read_text().split())
        # The command's own process copies it too, when Dask names it by a hash.
        assert sorted(pid for pid in arrivals if pid != process.pid) == sorted(workers)
    study.assert_right(records, records.runs()[0])


def test_submitit_gives_the_serial_scores(study, records):
    process = study.start("-m", "seed=0,1", "hydra/launcher=submitit_local")
    outcome = finish(process)
    assert outcome.code == 0, outcome.err
    children = records.children(records.runs()[0])
    assert len(children) == len(set(study.fits()) - {process.pid}) == 2
    for child in children.values():
        study.assert_right(records, child)
