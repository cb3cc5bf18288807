"""Kaldi's standard Gaussian system, as a peer: monophones, triphones, LDA+MLLT and speaker-adaptive training.

Kaldi's programs must be on the PATH, and KALDI_EGS must name the folder egs/wsj/s5 of its source, for the scripts.
"""

import os
import shutil
import subprocess
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from asrkit.corpus import Corpus, Utterance, write_kaldi_directory
from asrkit.corpus.transcripts import read_kaldi_text
from asrkit.language import read_lexicon

JOBS = 2
ABSENT = "put Kaldi's programs on the PATH, and set KALDI_EGS to egs/wsj/s5 of its source"


class Sizes(NamedTuple):
    """Tied states, Gaussians, and the number of utterances that the monophones learn from."""

    leaves: int
    gaussians: int
    shortest: int


SIZES = {"an4": Sizes(1800, 9000, 1000), "librispeech": Sizes(2500, 15000, 500)}
"""Those of Kaldi's own recipes an4 and mini_librispeech."""


def installed() -> bool:
    return bool(os.environ.get("KALDI_EGS") and shutil.which("gmm-est-fmllr"))


class Kaldi:
    """One system in a new ``folder``. ``data`` has lexicon.txt and lm.arpa. All words are put in lower case."""

    def __init__(self, folder: Path, data: Path) -> None:
        self.folder, self.data = folder, data
        self.weights = ""
        for part in "conf", "dict":
            (folder / part).mkdir(parents=True)
        for part in "steps", "utils":
            (folder / part).symlink_to(Path(os.environ["KALDI_EGS"]).resolve() / part)
        (folder / "path.sh").touch()
        (folder / "conf/mfcc.conf").write_text("--use-energy=false\n")
        self._write_dictionary()
        self._run("utils/prepare_lang.sh dict '<unk>' lang_parts lang")

    def write(self, name: str, corpus: Corpus) -> Path:
        """Save a corpus as 16-bit WAV at 16 kHz. Both toolkits can read the folder, and neither pays for a codec."""

        def plain(each: Utterance) -> Utterance:
            return Utterance(each.id, each.load().resampled(16000), tuple(map(str.lower, each.words)), each.speaker)

        write_kaldi_directory(Corpus(map(plain, corpus)), self.folder / name)
        return self.folder / name

    def train(self, name: str) -> None:
        """From audio to the speaker-adaptive model."""
        leaves, gaussians, shortest = SIZES[self.data.name]
        self._features(name)
        shortest = min(shortest, len(read_kaldi_text(self.folder / name / "text")))
        self._run(f"utils/subset_data_dir.sh --shortest {name} {shortest} short")
        self._run(f"steps/train_mono.sh --nj {JOBS} short lang exp/mono")
        for last, rung in ("mono", "deltas"), ("deltas", "lda_mllt"), ("lda_mllt", "sat"):
            self._run(f"steps/align_si.sh --nj {JOBS} {name} lang exp/{last} exp/{last}_aligned")
            self._run(f"steps/train_{rung}.sh {leaves} {gaussians} {name} lang exp/{last}_aligned exp/{rung}")

    def compile(self) -> None:
        """From the ARPA text to the decoding graph."""
        text = (self.data / "lm.arpa").read_text("utf-8").lower()
        (self.folder / "lm.arpa").write_text(text[("\n" + text).index("\n\\data\\") :], "utf-8")
        self._run("arpa2fst --disambig-symbol='#0' --read-symbol-table=lang/words.txt lm.arpa lang/G.fst")
        self._run("utils/mkgraph.sh lang exp/sat exp/sat/graph")

    def tune(self, name: str) -> None:
        """Choose the LM weight and the word penalty that make the fewest errors on a corpus."""
        scored = self._decoded(name, "--max-lmwt 20")
        weight, penalty = ((scored / "wer_details" / each).read_text().strip() for each in ("lmwt", "wip"))
        self.weights = f"--stats false --min-lmwt {weight} --max-lmwt {weight} --word-ins-penalty {penalty}"

    def decode(self, name: str) -> dict[str, str]:
        """From audio to words, in two passes with fMLLR, and by minimum risk as asrkit does."""
        (words,) = self._decoded(name, self.weights).glob("penalty_*/*.txt")
        return read_kaldi_text(words)

    def align(self, name: str) -> None:
        """From audio to alignments, with fMLLR."""
        self._features(name)
        self._run(f"steps/align_fmllr.sh --nj {JOBS} {name} lang exp/sat {name}/aligned")

    def word_times(self, name: str) -> dict[str, np.ndarray]:
        """The (words, 2) starts and ends of each utterance that it can align."""
        self.align(name)
        self._run(f"steps/get_train_ctm.sh {name} lang {name}/aligned")
        times = defaultdict(list)
        for line in (self.folder / name / "aligned/ctm").read_text().splitlines():
            utterance, _, start, length, _ = line.split()
            times[utterance].append((float(start), float(start) + float(length)))
        return {utterance: np.array(each) for utterance, each in times.items()}

    def _write_dictionary(self) -> None:
        lexicon = read_lexicon(self.data / "lexicon.txt")
        entries = {(word.lower(), phones) for word in lexicon.words for phones in lexicon.pronunciations(word)}
        files = {
            "lexicon": ["<unk> SPN", *(" ".join((word, *phones)) for word, phones in sorted(entries))],
            "nonsilence_phones": sorted({phone for _, phones in entries for phone in phones} - {"SIL", "SPN"}),
            "silence_phones": ["SIL", "SPN"],
            "optional_silence": ["SIL"],
        }
        for name, lines in files.items():
            (self.folder / "dict" / f"{name}.txt").write_text("\n".join(lines) + "\n", "utf-8")

    def _features(self, name: str) -> None:
        self._run(f"steps/make_mfcc.sh --nj {JOBS} {name} && steps/compute_cmvn_stats.sh {name}")

    def _decoded(self, name: str, scoring: str) -> Path:
        self._features(name)
        self._run(f"steps/decode_fmllr.sh --nj {JOBS} --skip-scoring true exp/sat/graph {name} exp/sat/{name}")
        self._run(f"steps/score_kaldi.sh --decode-mbr true {scoring} {name} exp/sat/graph exp/sat/{name}")
        return self.folder / "exp/sat" / name / "scoring_kaldi"

    def _run(self, line: str) -> None:
        path = os.pathsep.join([str(self.folder / "utils"), str(self.folder / "utils/parallel"), os.environ["PATH"]])
        environment = os.environ | {"PATH": path, "LC_ALL": "C", "OPENBLAS_NUM_THREADS": "1"}
        done = subprocess.run(["bash", "-c", line], capture_output=True, text=True, cwd=self.folder, env=environment)
        if done.returncode:
            raise RuntimeError(f"Kaldi failed in: {line}\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
