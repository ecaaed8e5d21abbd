"""Running jobs on a Dask cluster whose workers share our file system and our installation."""

import logging
import pickle
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from threadpoolctl import threadpool_limits

from phonetrack.errors import InputError
from phonetrack.workers import Device, in_order, means, using

FEWEST_AHEAD = 64  # jobs that wait at the scheduler, which an adaptive cluster takes as its cue to grow


@contextmanager
def connected(address: str) -> Iterator[None]:
    """Inside this block, `anywhere` sends its jobs to the scheduler at `address`."""
    try:
        import cloudpickle
        import distributed
    except ImportError:
        raise InputError("--scheduler needs the extra: pip install '.[cluster]'") from None
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # it logs a traceback for what we report below
    try:
        client = distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from None

    def run(function: Callable[[Any], Any], jobs: Sequence[Any]) -> Iterator[Any]:
        def submit(job: Any) -> Any:
            # As bytes, so that the scheduler neither searches nor unpickles a job's thousands of utterances.
            return client.submit(_work, cloudpickle.dumps((function, job)), means().device, pure=False)

        try:
            if not (threads := sum(client.nthreads().values())):
                logging.getLogger("phonetrack").info("  Waiting for a worker to join %s.", address)
            yield from in_order(submit, jobs, max(FEWEST_AHEAD, 2 * threads))
        except distributed.KilledWorker as error:
            raise InputError(f"One job ended every worker that tried it. Give workers more memory. {error}") from None
        except distributed.client.FutureCancelledError, distributed.client.ClosedClientError, ConnectionError:
            raise InputError(f"Lost the scheduler at {address}. The same command goes on where it stopped.") from None

    with client, using(cluster=run):
        yield


def _work(job: bytes, device: Device) -> Any:
    function, argument = pickle.loads(job)
    threadpool_limits(1, "blas")  # for good, or one thread's job would lift it for another's as it ends
    with using(jobs=1, device=device):
        return function(argument)
