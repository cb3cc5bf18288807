"""One side of a score after the rules of a GLM file."""

from dataclasses import replace
from functools import cache

from asrkit.runtime.files import PathLike
from asrkit.scoring.transcripts import Transcripts
from asrkit.text.glm import read_glm


def mapped(side: Transcripts, role: str, path: PathLike, case_sensitive: bool) -> Transcripts:
    """``role`` is "ref" or "hyp". As in SCTK, no rule reaches from one word of a CTM file to the next."""
    form = "ctm" if side.tracks is not None else "stm" if side.segments else "trn"
    rules = read_glm(path, (form, role), case_sensitive)
    if side.tracks is None:
        return replace(side, texts={name: rules.apply(text) for name, text in side.texts.items()}, markup=True)
    one_word = cache(rules.apply)

    def apply(text: str) -> str:
        return " ".join(map(one_word, text.split()))

    tracks = {track: [one._replace(text=apply(one.text)) for one in words] for track, words in side.tracks.items()}
    return replace(side, texts={name: apply(text) for name, text in side.texts.items()}, tracks=tracks)
