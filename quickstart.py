"""From a fresh checkout: install asrkit into .venv, then run its demo or its tests, or build its manual.

usage: python3 quickstart.py demo [--out DIR]
       python3 quickstart.py test [PYTEST OPTIONS]
       python3 quickstart.py docs        (into build/site)
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
PYTHON = ROOT / ".venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
TASKS = {
    "demo": (".", ["asrkit", "demo"]),
    "test": (".[test]", ["pytest", "-n", "auto", "--maxprocesses", "4"]),
    "docs": (".[docs]", ["sphinx", "--quiet", "--fail-on-warning", "--conf-dir", "docs", ".", "build/site"]),
}


def main() -> int:
    if sys.version_info < (3, 15):  # noqa: UP036 (this runs before pip can check)
        sys.exit("asrkit needs Python 3.15 or later")
    if len(sys.argv) < 2 or sys.argv[1] not in TASKS:
        sys.exit(__doc__)
    package, command = TASKS[sys.argv[1]]
    wanted, installed = (ROOT / "pyproject.toml").read_bytes(), ROOT / ".venv" / f"installed-for-{sys.argv[1]}"
    if not installed.exists() or installed.read_bytes() != wanted:
        print("Installing into .venv", file=sys.stderr)
        if not PYTHON.exists():
            venv.create(ROOT / ".venv", with_pip=True)
        if status := subprocess.call([PYTHON, "-m", "pip", "install", "--quiet", "--editable", package], cwd=ROOT):
            return status
        installed.write_bytes(wanted)
    return subprocess.call([PYTHON, "-m", *command, *sys.argv[2:]], cwd=None if sys.argv[1] == "demo" else ROOT)


if __name__ == "__main__":
    sys.exit(main())
