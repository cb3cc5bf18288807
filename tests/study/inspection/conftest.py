import shutil
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

from asrkit import run_study
from asrkit.runtime.cache import Cache

SYSTEM = '</h4><script>document.title=1</script><img src="x">' + "_long" * 30
CONDITION = "<b>white</b>"
WORD = "<i>one</i>"


@pytest.fixture(scope="session")
def inspected(few_digits, tmp_path_factory):
    """A finished study whose names and words are markup. Its utterance ``id`` is three digits, at known ``times``."""
    folder = shutil.copytree(few_digits, tmp_path_factory.mktemp("inspected"), dirs_exist_ok=True)
    for text in folder.glob("*/text"):
        text.write_text(text.read_text().replace(" one", f" {WORD}"))
    rows = [line.split() for line in (folder / "test/text").read_text().splitlines()[:10]]
    rows = [next(row for row in rows if row[1] == word) for word in ("six", WORD, "four")]
    parts = [soundfile.read(folder / f"test/{name}.wav")[0] for name, _ in rows]
    soundfile.write(folder / "test/long.wav", np.concatenate(parts), 8000)
    speaker = (folder / "test/utt2spk").read_text().split()[1]
    for name, text in ("wav.scp", "long.wav"), ("text", f"six {WORD} four"), ("utt2spk", speaker):
        with (folder / "test" / name).open("a") as file:
            file.write(f"<u>&amp; {text}\n")
    (folder / "study.toml").write_text(f"""
        data = {{ train = "train", test = "test" }}
        recogniser = {{ iterations = 4, states = 5, mixtures = 1, grammar = "loop", lm_weight = 1, word_penalty = -40 }}
        conditions = {{ clean = "", "{CONDITION}" = "noise('white', snr=[15, 0])" }}
        [systems]
        '{SYSTEM}' = "wiener | mfcc | cms | deltas"
        vpp = "logmel | vpp(components=8) | dct | cms | deltas"
        bands = "subbands(levels=1) | mfcc | cms | deltas"
        vts = {{ adapt = "vts" }}
    """)
    cache, edges = Cache(folder / "cache"), np.cumsum([0, *map(len, parts)]) / 8000
    results = run_study(folder / "study.toml", folder / "out", cache=cache, jobs=1)
    return SimpleNamespace(
        folder=folder, path=folder / "study.toml", cache=cache, results=results, id="<u>&amp;", times=edges
    )
