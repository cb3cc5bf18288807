import functools
import hashlib
import http.server
import importlib
import shutil
import sys
import threading
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import numpy as np
import pytest
import soundfile

from asrkit.preparation import run_script
from asrkit.preparation.downloads import content_digest

SCRIPTS = Path(__file__).parents[2] / "data_prep"


@pytest.fixture
def script(monkeypatch):
    """Imports a module of data_prep."""
    monkeypatch.syspath_prepend(SCRIPTS)
    return importlib.import_module


@pytest.fixture
def prepare(script, monkeypatch, tmp_path, caplog):
    """Runs a script's command line in this process, and returns OUT."""
    caplog.set_level("INFO", "asrkit")  # As a script does, but this is undone after the test.

    def run(name, *arguments, out="out"):
        monkeypatch.setattr(sys, "argv", [name, str(tmp_path / out), *map(str, arguments)])
        run_script(vars(script(name)))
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


@pytest.fixture
def publish_commit(script, site, monkeypatch, tmp_path):
    """Serves the folder ``files`` as GitHub does a commit, and makes a script expect it."""

    def publish(name):
        module = script(name)
        source = module.PUBLISHED
        digest = content_digest(tmp_path / "files", source.patterns)
        monkeypatch.setattr(module, "PUBLISHED", replace(source, digest=digest))
        top = f"{source.repository.partition('/')[2]}-{source.commit}"
        shutil.copytree(tmp_path / "files", tmp_path / top, dirs_exist_ok=True)
        shutil.make_archive(site.folder / source.repository / "archive" / source.commit, "zip", tmp_path, top)

    return publish


@pytest.fixture
def publish_file(site, tmp_path):
    """Serves bytes, or else an archive of the folder ``files``, as a publisher does, and returns its description."""

    def publish(file, content=None):
        path = site.folder / urlsplit(file.url).path[1:]
        path.parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            kind = "zip" if path.suffix == ".zip" else "gztar"
            shutil.move(shutil.make_archive(tmp_path / "packed", kind, tmp_path / "files"), path)
        else:
            path.write_bytes(content)
        return replace(file, checksum=f"md5:{hashlib.md5(path.read_bytes()).hexdigest()}")

    return publish
