"""Prepare TIMIT (LDC93S1, which must be licensed from the LDC) for phone recognition, at 16 kHz.

Writes train, the usual 50-speaker dev, the 24-speaker core test, lexicon.txt and a phone bigram, lm.arpa. The SA
sentences, which every speaker reads, are left out. Each word is one of the 39 classes in which TIMIT is scored; the
class of closures and pauses is called pau.
"""

from argparse import Namespace
from pathlib import Path

from asrkit import AsrkitError, language
from asrkit.corpus import Utterance
from asrkit.preparation import Downloads, Splits, files_below, located, run_script
from asrkit.runtime.files import read_text

DEV = (
    "fadg0 faks0 fcal1 fcmh0 fdac1 fdms0 fdrw0 fedw0 fgjd0 fjem0 fjmg0 fjsj0 fkms0 fmah0 fmml0 fnmr0 frew0 fsem0 "
    "majc0 mbdg0 mbns0 mbwm0 mcsh0 mdlf0 mdls0 mdvc0 mers0 mgjf0 mglb0 mgwt0 mjar0 mjfc0 mjsw0 mmdb1 mmdm2 mmjr0 "
    "mmwh0 mpdf0 mrcs0 mreb0 mrjm4 mrjr0 mroa0 mrtk0 mrws1 mtaa0 mtdt0 mteb0 mthc0 mwjg0"
)
CORE_TEST = (
    "fdhc0 felc0 fjlm0 fmgd0 fmld0 fnlp0 fpas0 fpkt0 mbpm0 mcmj0 mdab0 mgrt0 mjdh0 mjln0 mjmp0 mklt0 mlll0 mlnt0 "
    "mnjm0 mpam0 mtas1 mtls0 mwbt0 mwew0"
)
FOLDED = {
    **{"ao": "aa", "ax": "ah", "ax-h": "ah", "axr": "er", "el": "l", "em": "m", "en": "n", "eng": "ng", "hv": "hh"},
    **{"ix": "ih", "nx": "n", "ux": "uw", "zh": "sh"},
    **dict.fromkeys(["bcl", "dcl", "gcl", "kcl", "pcl", "tcl", "epi", "h#"], "pau"),
}
GLOTTAL_STOP = "q"


def read_part(source: Path, part: str) -> list[Utterance]:
    """Files are PART/DIALECT/SPEAKER/SENTENCE.WAV and .PHN, in upper or lower case."""
    files = {name: path for name, path in files_below(source).items() if name.count("/") == 3}
    utterances = []
    for name, path in files.items():
        folder, _, speaker, sentence = name.removesuffix(".phn").split("/")
        if folder != part or not name.endswith(".phn") or sentence.startswith("sa"):
            continue
        if (audio := files.get(name.removesuffix("phn") + "wav")) is None:
            raise AsrkitError(f"{path} has no WAV file beside it. Give a complete copy of the corpus")
        phones = [FOLDED.get(phone, phone) for phone in read_text(path).split()[2::3] if phone != GLOTTAL_STOP]
        utterances.append(Utterance.from_file(f"{speaker}-{sentence}", audio, phones, speaker))
    return utterances


def prepare(options: Namespace, downloads: Downloads, draft: Path) -> Splits:
    source = located(options.source, "train/dr1")
    train, held = read_part(source, "train"), read_part(source, "test")
    phones = sorted({phone for each in train for phone in each.words})
    language.write_lexicon(draft / "lexicon.txt", language.Lexicon.from_entries((each, each) for each in phones))
    language.write_arpa(draft / "lm.arpa", language.estimate_ngrams((each.words for each in train), 2, phones))
    dev, test = ([each for each in held if each.speaker in speakers.split()] for speakers in (DEV, CORE_TEST))
    return {"train": train, "dev": dev, "test": test}


if __name__ == "__main__":
    run_script(globals())
