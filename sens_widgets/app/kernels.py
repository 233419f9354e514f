"""The kernels behind a served page: one for each visitor, and one kept ready for the next."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from tempfile import TemporaryDirectory, gettempdir
from typing import Any

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_server.services.kernels.kernelmanager import AsyncMappingKernelManager
from traitlets.config import Config

IDLE_SECONDS = 300  # for the kernel of a page that went away without saying so
_REFILL_SECONDS = 3  # starting the next kernel at once would slow this visitor's page
_FIRST_REFILL_SECONDS = 8  # the first visitor's page is still being built
# A socket's path may have 103 bytes on macOS, and Voila's part of it takes about 80.
_LONGEST_SOCKET_FOLDER = 12


@contextmanager
def kernel_config() -> Iterator[Config]:
    """Voila's settings for its kernels. Their sockets' folder is removed afterwards."""
    posix = os.name == "posix"
    parent = "/tmp" if posix and len(gettempdir()) > _LONGEST_SOCKET_FOLDER else None
    with TemporaryDirectory(prefix="sw", dir=parent, ignore_cleanup_errors=True) as folder:
        config = Config()
        config.Voila.connection_dir_root = folder
        config.VoilaConfiguration.update(
            kernel_spec_manager_class=_OwnPython,
            multi_kernel_manager_class=Kernels,
            preheat_kernel=True,
        )
        config.VoilaKernelManager.update(
            fill_delay=_FIRST_REFILL_SECONDS,
            cull_idle_timeout=IDLE_SECONDS,
            cull_interval=IDLE_SECONDS // 5,
        )
        # A restarted kernel would have no widgets. Without one, the page says that it has ended.
        config.KernelRestarter.restart_limit = 0
        # Any user of the machine can listen to a kernel on a plain TCP port, and so see the data.
        if posix:
            config.KernelManager.transport = "ipc"
        else:
            config.VoilaKernelManager.transport_encryption = "auto"
        yield config


class _OwnPython(KernelSpecManager):
    """With no folder of installed kernels to look in, "python3" is this very interpreter."""

    def _kernel_dirs_default(self) -> list[str]:
        return []


class Kernels(AsyncMappingKernelManager):
    """Voila derives its pool of preheated kernels from this class."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._handed_out: set[str] = set()

    def refill_sooner(self) -> None:
        """Once a page has been served, a kernel is ready before its visitor comes."""
        self.fill_delay = _REFILL_SECONDS

    async def cull_kernel_if_idle(self, kernel_id: str) -> None:
        """Called only for kernels that have left the pool. The time in it is not idleness."""
        if kernel_id not in self:
            return  # its page has ended it during this round
        if kernel_id not in self._handed_out:
            self._handed_out.add(kernel_id)
            kernel: Any = self.get_kernel(kernel_id)
            kernel.last_activity = datetime.now(UTC)
        await super().cull_kernel_if_idle(kernel_id)

    async def kill_all(self) -> None:
        """Past the pool, which would wait for the next kernel, or raise as that is cancelled."""
        for kernel_id in self.list_kernel_ids():
            await super().shutdown_kernel(kernel_id, now=True)
