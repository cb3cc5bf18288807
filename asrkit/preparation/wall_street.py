"""The transcripts and language model of the Wall Street Journal discs, which Aurora-4 shares."""

import re
import subprocess
from collections.abc import Mapping
from pathlib import Path

from asrkit.errors import AsrkitError
from asrkit.runtime.files import read_text

_BIGRAM = "lng_modl/base_lm/bcb05onp.z"
_SPELLINGS = {"%PERCENT": "PERCENT", ".POINT": "POINT", "--DASH": "-DASH"}


class Transcripts:
    """The ``.dot`` files among ``files``. Each has one session, and lines such as ``Some words (4k2c0308)``."""

    def __init__(self, files: Mapping[str, Path]) -> None:
        self._sessions = {Path(name).stem[:6]: path for name, path in files.items() if name.endswith(".dot")}
        self._texts: dict[str, str] = {}

    def words(self, sentence: str) -> list[str]:
        """What was said, in capitals, without marks of noise, pauses and truncation."""
        if sentence not in self._texts and sentence[:6] in self._sessions:
            lines = re.findall(r"^(.*)\((\w{8})\)\s*$", read_text(self._sessions[sentence[:6]]), re.MULTILINE)
            self._texts |= {name.lower(): text for text, name in lines}
        if sentence not in self._texts:
            raise AsrkitError(f"no .dot file has the sentence {sentence}. Give a complete copy of the WSJ discs")
        tokens = self._texts[sentence].upper().replace("\\", "").split()
        spoken = [token for token in tokens if token not in ("~", ".") and not re.search(r"\[[\w<>/]+\]", token)]
        return [_SPELLINGS.get(token, re.sub(r"^<([\w']+)>$", r"\1", token)) for token in spoken]


def copy_bigram(files: Mapping[str, Path], target: Path) -> None:
    """Unpack the open-vocabulary 5,000-word bigram. The program ``gzip`` also reads what ``compress`` packed."""
    path = next((path for name, path in files.items() if name.endswith(_BIGRAM)), None)
    if path is None:
        raise AsrkitError(f"the WSJ discs have no {_BIGRAM}. Give a complete copy")
    try:
        with path.open("rb") as packed, target.open("wb") as text:
            subprocess.run(["gzip", "-d"], stdin=packed, stdout=text, check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise AsrkitError(f"cannot unpack {path}: {error}") from None
