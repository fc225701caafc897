from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from fdc_tracking.tracking.runs import RunWriter
from fdc_tracking.tracking.store import Store


def test_runs_that_log_one_new_dataset_at_once_all_get_it(records):
    store, together = Store(records.uri), Barrier(4)
    writers = [RunWriter.start(store, store.experiment_id("fdc"), {}) for _ in range(4)]

    def log(writer, digest):
        together.wait()
        writer.log_input("iris", digest)

    with ThreadPoolExecutor(4) as threads:
        for digest in "abcde":
            list(threads.map(log, writers, digest * 4))
    assert [len(run.inputs.dataset_inputs) for run in records.runs()] == [5] * 4
