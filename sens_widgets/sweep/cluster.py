"""Keep an engine on every worker of a Dask cluster.

As a task's argument it would travel with every batch, and as a future it would draw the tasks to
the one worker that holds it. A plugin reaches each worker once, those that start later too.
"""

import weakref
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar
from uuid import uuid4

from distributed import WorkerPlugin, get_worker

from sens_widgets.sweep.engine import Engine

T = TypeVar("T")


class _Holder(WorkerPlugin):
    def __init__(self, engine: Engine) -> None:
        self.engine = engine


class OnCluster:
    def __init__(self, client: Any, engine: Engine) -> None:
        self.client, self._name = client, f"sens_widgets-{uuid4().hex}"
        client.register_plugin(_Holder(engine), name=self._name)
        weakref.finalize(self, _release, client, self._name).atexit = False

    def with_engine(self, task: Callable[[Engine], T]) -> Callable[[], T]:
        return partial(_run, self._name, task)


def _run(name: str, task: Callable[[Engine], T]) -> T:
    holder: Any = get_worker().plugins[name]
    return task(holder.engine)


def _release(client: Any, name: str) -> None:
    if client.status == "running":
        # The garbage collector may run on the client's own thread, which must not wait.
        client.loop.add_callback(client.unregister_worker_plugin, name)
