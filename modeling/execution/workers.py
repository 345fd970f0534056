"""Running fits and drawings side by side through joblib. Each has one thread, so none varies."""

import os
import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TypeVar

from joblib import Parallel, delayed, parallel_config
from threadpoolctl import threadpool_limits

from cohortwise.common.errors import CohortwiseError
from cohortwise.common.resources import Resources
from cohortwise.modeling.privacy.limit import counts_from, min_count

T = TypeVar("T")

_PROCESS_BYTES = 400 * 2**20  # Python with the modelling libraries loaded
_COPIES_PER_FIT = 4
_CONNECT_SECONDS = 10


@contextmanager
def workers(limits: Resources, table_bytes: int, scheduler: str | None = None) -> Iterator[None]:
    """Within the block, `in_parallel` uses the cluster, or as many cores as memory allows."""
    each = _PROCESS_BYTES + _COPIES_PER_FIT * table_bytes
    if each > limits.memory_bytes:
        raise CohortwiseError(
            f"This study needs about {each / 2**30:.1f}GB of memory, and may use "
            f"{limits.memory_bytes / 2**30:.1f}GB. Raise --memory, or offer fewer predictors."
        )
    with ExitStack() as stack:
        stack.enter_context(threadpool_limits(1))
        # loky replaces a worker that has grown, as one does on loading a library. No work is lost.
        stack.enter_context(warnings.catch_warnings())
        warnings.filterwarnings("ignore", "A worker stopped while some jobs")
        if scheduler:
            stack.enter_context(_dask_client(scheduler))
            stack.enter_context(parallel_config("dask", n_jobs=-1))
        else:
            count = max(1, min(limits.jobs, limits.memory_bytes // each - 1))
            stack.enter_context(
                parallel_config("loky", n_jobs=count, inner_max_num_threads=1, **_array_passing())
            )
        yield


def in_parallel(function: Callable[..., T], tasks: Iterable[tuple[Any, ...]]) -> Iterator[T]:
    """`function(*task)` for each task, in order. Outside `workers`, one at a time."""
    calls = (delayed(_alone)(function, task, min_count()) for task in tasks)
    results: Iterator[T] = Parallel(return_as="generator", batch_size=1)(calls)
    return results


def _alone(function: Callable[..., T], task: tuple[Any, ...], limit: int) -> T:
    with parallel_config("sequential"), counts_from(limit):
        return function(*task)


def _array_passing() -> dict[str, Any]:
    """joblib shares large arrays through a temporary folder, whose path it needs in ASCII.

    Under a user such as José they go through pipes, and the folder that it names is never made.
    """
    folder = os.environ.get("JOBLIB_TEMP_FOLDER") or tempfile.gettempdir()
    return (
        {}
        if str(Path(folder).absolute()).isascii()
        else {"max_nbytes": None, "temp_folder": os.sep}
    )


def _dask_client(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise CohortwiseError(
            "--scheduler needs Dask. Install it with: pip install 'cohortwise[dask]'"
        ) from None
    try:
        return Client(address, timeout=_CONNECT_SECONDS)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise CohortwiseError(
            f"No Dask scheduler answers at {address} ({error}). Check the address, which looks "
            "like tcp://host:8786, or leave out --scheduler to use this machine."
        ) from None
