import random

import pytest

from fdc_tracking.errors import StoreError
from fdc_tracking.tracking.store import Store, find_run

PIECES = [*"'\"\\%_`[];()\n é🙂a", "--", "/*", " AND ", " IN ", "''", "$$"]


@pytest.fixture
def store(records):
    return Store(records.uri)


def make(store, name, status="FINISHED"):
    run_id = store.client.create_run("0", run_name=name).info.run_id
    store.client.set_terminated(run_id, status)
    return run_id


def test_any_name_finds_its_own_run(store):
    rng = random.Random(0)
    mixed = ("".join(rng.choices(PIECES, k=rng.randint(2, 6))) for _ in range(100))
    names = dict.fromkeys([*PIECES, *mixed, "x' OR name != '", "lda", "LDA", "a" * 32])
    ids = {name: make(store, name) for name in names}
    assert {name: find_run(store, name).id for name in names} == ids


def test_a_name_is_found_behind_many_that_look_like_it(store):
    wanted = make(store, "'\"")
    for letter in "abcdefghijklmn":
        make(store, f'{letter}"')
    assert find_run(store, "'\"").id == wanted


def test_the_one_finished_run_of_a_name_is_taken_and_several_are_refused(store):
    finished = make(store, "pilot")
    failed = [make(store, "pilot", "FAILED") for _ in range(7)]
    assert find_run(store, "pilot").id == finished
    store.client.delete_run(finished)
    with pytest.raises(
        StoreError, match=f"more than 5 runs are named 'pilot'.*first: {failed[-1]}"
    ):
        find_run(store, "pilot")
    with pytest.raises(StoreError, match="Did you mean 'pilot'"):
        find_run(store, "pliot")
