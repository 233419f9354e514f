"""The launcher as a process: who may talk to it, and how it stops. No browser is needed."""

import asyncio
import json
import os
import re
import signal
import subprocess
import sys
import time
import uuid
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import psutil
import pytest
from tornado.httpclient import HTTPClientError, HTTPRequest
from tornado.websocket import WebSocketClosedError, websocket_connect

from sens_widgets.app.server import _Channel

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")

LAUNCH = """
from pathlib import Path
from tempfile import TemporaryDirectory
from sens_widgets.app import kernels, server

kernels.IDLE_SECONDS = {idle}
with server.claim_port(0) as listener, TemporaryDirectory() as folder:
    code = "print('python', sys.prefix, 'process', os.getpid())"
    server.serve(code, Path(folder), listener, open_browser=False)
"""


@contextmanager
def running(folder, *arguments):
    """A server started among things that it must not use: a voila.py and another kernel."""
    (folder / "voila.py").write_text("open('config was run', 'w').close()")
    (folder / "kernels" / "python3").mkdir(parents=True)
    spec = {"argv": ["false", "{connection_file}"], "language": "python", "display_name": "Other"}
    (folder / "kernels" / "python3" / "kernel.json").write_text(json.dumps(spec))
    (folder / "temporary").mkdir()
    env = os.environ | {"JUPYTER_PATH": str(folder), "TMPDIR": str(folder / "temporary")}
    env.pop("JUPYTER_TOKEN", None)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        [sys.executable, "-P", *arguments], cwd=folder, env=env, **pipes
    ) as process:
        try:
            line = process.stdout.readline()
            assert line.startswith("Open http://127.0.0.1:"), process.stderr.read()
            address = urlsplit(line.split()[1])
            yield SimpleNamespace(
                process=process, port=address.port, query=address.query, folder=folder
            )
        finally:
            process.terminate()


def get(server, path, **headers):
    connection = HTTPConnection("127.0.0.1", server.port, timeout=90)
    try:
        connection.request("GET", path, headers=headers)
        response = connection.getresponse()
        return response.status, response.read().decode(), response.headers
    finally:
        connection.close()


def open_page(server):
    status, page, headers = get(server, f"/?{server.query}")
    assert status == 200
    cookies = "; ".join(cookie.split(";")[0] for cookie in headers.get_all("Set-Cookie"))
    kernel = re.search(r'"kernelId": "([^"]+)"', page)[1]
    return SimpleNamespace(text=page, cookies=cookies, kernel=kernel)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with running(tmp_path_factory.mktemp("server"), "-c", LAUNCH.format(idle=300)) as started:
        started.page = open_page(started)
        yield started


def test_the_kernel_is_this_python_and_local_configuration_is_ignored(server):
    assert f"python {sys.prefix} process" in server.page.text
    assert not (server.folder / "config was run").exists()


def test_it_listens_on_loopback_only(server):
    sockets = psutil.Process(server.process.pid).net_connections()
    assert {own.laddr.ip for own in sockets if own.status == "LISTEN"} == {"127.0.0.1"}


def test_its_kernels_have_no_port_and_their_sockets_are_private(server):
    kernel = psutil.Process(int(re.search(r"process (\d+)", server.page.text)[1]))
    file = Path(kernel.cmdline()[kernel.cmdline().index("-f") + 1])
    connection = json.loads(file.read_text())
    assert connection["transport"] == "ipc"
    assert Path(connection["ip"]).parent.stat().st_mode & 0o077 == 0


def test_a_visitor_needs_the_token_and_a_local_address(server):
    assert get(server, "/")[0] == 302
    assert get(server, "/?token=wrong")[0] == 302
    assert get(server, f"/api/kernels/{server.page.kernel}")[0] == 403
    assert get(server, f"/voila/query/{server.page.kernel}")[0] == 302
    assert get(server, f"/?{server.query}", Host="dashboard.example")[0] == 403
    assert len(psutil.Process(server.process.pid).children()) <= 2  # with the one kept ready


def test_no_file_is_served(server):
    assert get(server, f"/voila/files/sens-widgets.ipynb?{server.query}")[0] == 403


def talk(server, headers, *requests):
    """Send requests to the page's kernel, and wait for the reply to the last."""

    async def exchange():
        address = f"ws://127.0.0.1:{server.port}/api/kernels/{server.page.kernel}/channels"
        channel = await websocket_connect(HTTPRequest(address, headers=headers))
        for kind, content in requests:
            header = {"msg_id": uuid.uuid4().hex, "msg_type": kind, "version": "5.3"}
            message = {"header": header, "parent_header": {}, "metadata": {}, "content": content}
            await channel.write_message(json.dumps(message | {"channel": "shell"}))
        while (reply := json.loads(await channel.read_message()))["channel"] != "shell":
            pass
        channel.close()
        while await channel.read_message():
            pass
        return reply["msg_type"]

    return asyncio.run(asyncio.wait_for(exchange(), 60))


def test_other_pages_and_users_cannot_reach_the_kernel(server):
    for headers in ({}, {"Cookie": server.page.cookies, "Origin": "http://127.0.0.1:1"}):
        with pytest.raises(HTTPClientError, match="403"):
            talk(server, headers, ("kernel_info_request", {}))


def test_even_the_page_cannot_run_code(server):
    run = ("execute_request", {"code": "open('code was run', 'w').close()", "silent": False})
    first_reply = talk(server, {"Cookie": server.page.cookies}, run, ("kernel_info_request", {}))
    assert first_reply == "kernel_info_reply"
    assert not (server.folder / "code was run").exists()


def test_the_next_visitor_gets_a_kernel_that_was_ready_and_is_theirs_alone(server):
    deadline = time.monotonic() + 60
    while len(ready := psutil.Process(server.process.pid).children()) < 2:
        assert time.monotonic() < deadline
        time.sleep(0.2)
    first, second = (
        int(re.search(r"process (\d+)", page.text)[1]) for page in (server.page, open_page(server))
    )
    assert first != second and {first, second} == {kernel.pid for kernel in ready}


def test_an_abandoned_kernel_is_ended(tmp_path):
    with running(tmp_path, "-c", LAUNCH.format(idle=5)) as server:
        kernel = int(re.search(r"process (\d+)", open_page(server).text)[1])
        deadline = time.monotonic() + 60
        while psutil.pid_exists(kernel):
            assert time.monotonic() < deadline
            time.sleep(0.2)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_it_stops_cleanly(tmp_path, stop):
    with running(tmp_path, "-c", LAUNCH.format(idle=300)) as server:
        kernel = int(re.search(r"process (\d+)", open_page(server).text)[1])
        gone = f"/api/kernels/{uuid.uuid4()}/channels?{server.query}"  # as an old page asks
        assert get(server, gone)[0] == 404
        server.process.send_signal(stop)
        _, errors = server.process.communicate(timeout=60)
    assert (server.process.returncode, errors) == (0, ""), errors
    assert not psutil.pid_exists(kernel)
    assert not list((tmp_path / "temporary").iterdir())


def test_it_stops_cleanly_while_the_next_kernel_is_still_to_start(tmp_path):
    launch = LAUNCH.format(idle=300).replace(
        "with ", "kernels._FIRST_REFILL_SECONDS = 99\nwith ", 1
    )
    with running(tmp_path, "-c", launch) as server:
        open_page(server)
        [kernel] = psutil.Process(server.process.pid).children()  # the first visitor started none
        server.process.send_signal(signal.SIGINT)
        _, errors = server.process.communicate(timeout=60)
    assert (server.process.returncode, errors) == (0, ""), errors
    assert not kernel.is_running()


def test_an_update_for_a_visitor_who_has_left_is_dropped():
    channel = object.__new__(_Channel)
    channel.ws_connection = None  # as tornado leaves it on closing
    with pytest.raises(WebSocketClosedError):
        super(_Channel, channel).write_message("update")
    assert channel.write_message("update") is None
