import functools
import http.server
import importlib
import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

SCRIPTS = Path(__file__).parents[2] / "data_prep"


@pytest.fixture
def script(monkeypatch):
    """Imports a module of data_prep."""
    monkeypatch.syspath_prepend(SCRIPTS)
    return importlib.import_module


@pytest.fixture
def prepare(script, monkeypatch, tmp_path):
    """Runs a script's command line in this process, and returns OUT."""

    def run(name, *arguments, out="out"):
        monkeypatch.setattr(sys, "argv", [name, str(tmp_path / out), *map(str, arguments)])
        script(name).main()
        return tmp_path / out

    return run


@pytest.fixture
def put():
    """Writes text, or else a tenth of a second of noise that no other file has."""
    random = np.random.default_rng(0)

    def write(path, text=None, **options):
        path.parent.mkdir(parents=True, exist_ok=True)
        if text is None:
            soundfile.write(path, random.integers(-3000, 3000, 1600, np.int16), 16000, **options)
        else:
            path.write_text(text, "utf-8")
        return path

    return write


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A server on loopback, the folder that it serves, the paths asked of it, and the options that use it."""
    requests = []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_request(self, *arguments):
            requests.append(self.path)

        def log_error(self, *arguments):
            pass

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    folder, downloads = tmp_path / "site", tmp_path / "downloads"
    with http.server.HTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        options = ["--mirror", f"http://127.0.0.1:{server.server_port}", "--downloads", downloads]
        yield SimpleNamespace(folder=folder, downloads=downloads, requests=requests, options=options)
        server.shutdown()
