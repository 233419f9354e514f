"""Run blocks on this machine's threads, or on whatever joblib backend the user has set."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from numbers import Integral
from typing import Any, TypeVar

import joblib
from joblib.parallel import ThreadingBackend, get_active_backend

from sens_widgets.sweep.engine import Engine

T = TypeVar("T")


class Runner:
    def __init__(self, engine: Engine, n_jobs: Any) -> None:
        if isinstance(n_jobs, bool) or not isinstance(n_jobs, Integral) or n_jobs == 0:
            raise ValueError(f"n_jobs must be a count of threads, or -1 for all; got {n_jobs!r}.")
        self._engine, self._n_jobs = engine, n_jobs
        self._n_threads = 1 if engine.multithreaded else ThreadingBackend().effective_n_jobs(n_jobs)
        # joblib's own threads start anew for each call, which takes longer than a whole diagram.
        self._pool = ThreadPoolExecutor(self._n_threads, thread_name_prefix="sens_widgets")
        self._on_cluster: Any = None

    def run(self, tasks: Iterable[Callable[[Engine], T]], count: int) -> Iterator[T]:
        """Each task's result, in order. Only a few tasks exist at a time."""
        backend = get_active_backend(prefer="threads")[0]
        if not getattr(backend, "uses_threads", False):
            return self._on_backend(backend, tasks)
        if self._n_threads == 1 or count == 1:
            return (task(self._engine) for task in tasks)
        return self._in_threads(iter(tasks), count)

    def _in_threads(self, tasks: Iterator[Callable[[Engine], T]], count: int) -> Iterator[T]:
        # With a block for each thread, the caller does one itself and so saves a hand-over.
        own = next(tasks) if count <= self._n_threads else None
        waiting: deque[Future[T]] = deque()
        try:
            for task in tasks:
                waiting.append(self._pool.submit(task, self._engine))
                if len(waiting) > 4 * self._n_threads:
                    yield waiting.popleft().result()
            if own is not None:
                yield own(self._engine)
            while waiting:
                yield waiting.popleft().result()
        finally:
            for future in waiting:
                future.cancel()

    def _on_backend(self, backend: Any, tasks: Iterable[Callable[[Engine], T]]) -> Iterator[T]:
        parallel = joblib.Parallel(self._n_jobs, return_as="generator")
        # With one job, joblib runs the tasks in this process.
        if not hasattr(backend, "client") or backend.effective_n_jobs(self._n_jobs) == 1:
            return parallel(joblib.delayed(task)(self._engine) for task in tasks)
        if self._on_cluster is None or self._on_cluster.client is not backend.client:
            from sens_widgets.sweep.cluster import OnCluster

            self._on_cluster = OnCluster(backend.client, self._engine)
        return parallel(joblib.delayed(self._on_cluster.with_engine(task))() for task in tasks)
