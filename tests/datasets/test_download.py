import hashlib
import io
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from sens_widgets import datasets
from sens_widgets.datasets import catalog, download

CONTENT = b'"alcohol";"quality"\n9.4;5\n10.2;6\n'


def zipped(content, member="winequality-red.csv"):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        files.writestr(member, content)
    return archive.getvalue()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        if self.server.reply is None:
            self.server.release.wait()
            return
        status, body = self.server.reply
        self.send_response(status)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


@pytest.fixture
def host(tmp_path, monkeypatch):
    """A stand-in for the UCI repository on loopback, and an empty cache."""
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.release = [], threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.delenv("SENS_WIDGETS_DATA", raising=False)
        monkeypatch.setenv("SCIKIT_LEARN_DATA", str(tmp_path))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(download, "BASE_URL", f"http://127.0.0.1:{server.server_port}/")
        checksum = hashlib.sha256(CONTENT).hexdigest()
        monkeypatch.setattr(catalog, "WINE", replace(catalog.WINE, sha256=checksum))
        yield server
        server.release.set()
        server.shutdown()


def test_a_file_is_downloaded_once(host, tmp_path):
    host.reply = 200, zipped(CONTENT)
    for _ in range(2):
        X, y = datasets.load("wine-quality")
        assert (X["alcohol"].tolist(), y.tolist()) == ([9.4, 10.2], [5, 6])
    assert host.asked == ["/186/wine+quality.zip"]
    assert [path.name for path in (tmp_path / "sens_widgets").iterdir()] == ["winequality-red.csv"]


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        pytest.param((502, b""), "502", id="error"),
        pytest.param((200, b"<html>maintenance</html>"), "not a zip file", id="page"),
        pytest.param((200, zipped(CONTENT, "other.csv")), "no item named", id="other member"),
        pytest.param((200, zipped(CONTENT + b"1;1\n")), "checksum", id="changed"),
        pytest.param(None, "timed out", id="stalled"),
    ],
)
def test_a_failure_says_which_file_to_put_where(host, tmp_path, monkeypatch, reply, cause):
    host.reply = reply
    if reply is None:
        monkeypatch.setattr(download, "TIMEOUT_SECONDS", 0.2)
    with pytest.raises(datasets.DownloadError, match=cause) as raised:
        datasets.load("wine-quality")
    assert f"put winequality-red.csv in {tmp_path / 'sens_widgets'}" in str(raised.value)
    assert not list(tmp_path.rglob("*.csv"))
