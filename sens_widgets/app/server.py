"""Serve one page with Voila, to this user on this machine only."""

import asyncio
import errno
import logging
import os
import signal
import socket
import sys
import threading
import warnings
import webbrowser
from contextlib import suppress
from html import escape
from pathlib import Path
from typing import Any, cast
from urllib.parse import quote

import nbformat
from jupyter_server import DEFAULT_STATIC_FILES_PATH
from tornado.httpserver import HTTPServer
from tornado.ioloop import IOLoop
from tornado.websocket import WebSocketClosedError
from traitlets.config import Config
from voila.app import Voila
from voila.request_info_handler import RequestInfoSocketHandler
from voila.tornado.handler import TornadoVoilaHandler
from voila.tornado.kernel_websocket_handler import VoilaKernelWebsocketHandler

from sens_widgets.app.kernels import Kernels, kernel_config

HOST = "127.0.0.1"
USUAL_PORT = 8866
UPLOAD_MEGABYTES = 50
# The page fetches nothing from elsewhere, so it neither waits for a network nor sends data to one.
_PAGE_POLICY = (
    "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; frame-ancestors 'none'"
)


def claim_port(port: int | None) -> socket.socket:
    """Listen on `port`; without one, on the usual port or else on any that is free."""
    try:
        return socket.create_server((HOST, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return claim_port(0)
        why = "is in use" if error.errno == errno.EADDRINUSE else "is not open to this user"
        raise ValueError(f"Port {port} {why}. Choose another with --port.") from error


def serve(code: str, folder: Path, listener: socket.socket, *, open_browser: bool) -> None:
    """Show each visitor the value of `code`, until Ctrl-C or SIGTERM.

    `folder` must be private to this user. Voila serves only its subfolder "page".
    """
    notebook = _write_notebook(code, folder / "page")
    logging.getLogger("tornado").setLevel(logging.ERROR)  # it warns of Jupyter's own settings
    # jupyter-server 2.14 sets this off in newer jupyter-events.
    warnings.filterwarnings("ignore", "The `version` property of an event schema")
    os.environ.setdefault("PYDEVD_DISABLE_FILE_VALIDATION", "1")  # ipykernel 6 warns of a debugger
    with kernel_config() as config:
        app = _Dashboard(config=_with_page_settings(config), open_browser=open_browser)
        app.listener = listener
        app.initialize([str(notebook)])
        app.start()


def _write_notebook(code: str, folder: Path) -> Path:
    # The kernel must find the modules and relative paths that this process finds.
    setting = f"import os, sys\nos.chdir({os.getcwd()!r})\nsys.path[:] = {sys.path!r}"
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = nbformat.v4.new_notebook(metadata={"kernelspec": kernel, "title": "sens-widgets"})
    notebook.cells = [nbformat.v4.new_code_cell(f"{setting}\n{code}")]
    folder.mkdir()
    nbformat.write(notebook, folder / "sens-widgets.ipynb")
    return folder / "sens-widgets.ipynb"


def _with_page_settings(config: Config) -> Config:
    config.Voila.update(
        ip=HOST,
        auto_token=True,
        log_level=logging.ERROR,
        config_file_paths=[],  # by default it would run a voila.py in the working folder
        tornado_settings={
            "allow_remote_access": False,  # refuse a foreign name that resolves to this machine
            "headers": {"Content-Security-Policy": _PAGE_POLICY},
            # Jupyter's error pages need this. Without it, each 404 prints a traceback.
            "static_path": DEFAULT_STATIC_FILES_PATH,
            "websocket_max_message_size": 2 * UPLOAD_MEGABYTES * 10**6,
        },
    )
    config.VoilaConfiguration.update(
        allow_template_override="NO",
        file_allowlist=[],
        show_tracebacks=True,
    )
    config.IdentityProvider.cookie_options = {"samesite": "Lax"}
    return config


class _Page(TornadoVoilaHandler):
    async def get(self, path: str | None = None) -> None:
        # On leaving, the page asks to end its kernel. That needs a cookie, which this look sets.
        _ = self.xsrf_token
        await super().get(path)
        cast(Kernels, self.kernel_manager).refill_sooner()

    def should_use_rendered_notebook(
        self, notebook_data: Any, pool_size: int, template_name: Any, theme: Any, request_args: Any
    ) -> Any:
        """For a visitor who comes before the first kernel is up, Voila would start a second."""
        return (pool_size > 0 and theme is None) or super().should_use_rendered_notebook(
            notebook_data, pool_size, template_name, theme, request_args
        )


class _Channel(VoilaKernelWebsocketHandler):
    def write_message(self, message: Any, binary: bool = False) -> Any:
        with suppress(WebSocketClosedError):  # a visitor may leave while an update is on its way
            return super().write_message(message, binary)


class _Dashboard(Voila):
    listener: socket.socket

    def init_handlers(self) -> list[tuple[Any, ...]]:
        own = {TornadoVoilaHandler: _Page, VoilaKernelWebsocketHandler: _Channel}
        # The one left out would give a visitor's address, token and all, to a client without one.
        return [
            (path, own.get(handler, handler), *options)
            for path, handler, *options in super().init_handlers()
            if handler is not RequestInfoSocketHandler
        ]

    def listen(self) -> None:
        """Serve on the socket that was claimed before any work began."""
        self.port = self.listener.getsockname()[1]
        self.listener.setblocking(False)
        HTTPServer(self.app).add_socket(self.listener)
        self.ioloop = IOLoop.current()
        loop = asyncio.get_event_loop()
        for name in {"SIGINT", "SIGTERM", "SIGHUP"} & set(dir(signal)):
            signal.signal(getattr(signal, name), lambda *_: loop.call_soon_threadsafe(loop.stop))
        address = f"{self.connection_url}?token={quote(self.identity_provider.token)}"
        print(f"Open {address}\nPress Ctrl-C to stop.", flush=True)
        if self.open_browser:
            self._open(address)
        try:
            self.ioloop.start()
        finally:
            logging.disable()  # what was under way now fails, and that is no news to the user
            for task in asyncio.all_tasks(loop):
                task.cancel()
            loop.run_until_complete(self.kernel_manager.kill_all())

    def _open(self, address: str) -> None:
        # Through a private file: other users can read the browser's command line.
        file = Path(self.connection_dir) / "open.html"
        file.write_text(f'<meta http-equiv="refresh" content="0;url={escape(address)}">', "utf-8")
        threading.Thread(target=webbrowser.open, args=(file.as_uri(),), daemon=True).start()
