import time

import pytest

from phonetrack.workers import in_batches, in_parallel, stop_if_cancelled


def test_results_keep_their_order():
    assert list(in_batches(lambda some: [-n for n in some], range(100), "", 7)) == [-n for n in range(100)]


def test_a_failure_stops_the_other_jobs():
    finished = []

    def job(number):
        for _ in range(3000 * number):
            stop_if_cancelled()
            time.sleep(0.01)
        finished.append(1 / number)

    with pytest.raises(ZeroDivisionError):
        list(in_parallel(job, [0, 1]))
    assert not finished
