"""Lattices as HTK's and Kaldi's tools read them. Scores are natural logs, without the decoder's weights."""

import re
from collections.abc import Iterator, Mapping

from asrkit.lattice.lattice import Lattice
from asrkit.lattice.paths import NO_WORD
from asrkit.runtime.files import PathLike, file_for, new_folder


def write_lattices(lattices: Mapping[str, Lattice], folder: PathLike) -> None:
    """Write to a new or empty folder ``<id>.lat`` files for HTK, and ``lattices.ark`` and ``words.txt`` for Kaldi."""
    vocabularies = {id(lattice.vocabulary): lattice.vocabulary for lattice in lattices.values()}
    words = dict.fromkeys(["<eps>", *(word for each in vocabularies.values() for word in each)])
    numbers = {word: number for number, word in enumerate(words)}
    with new_folder(folder) as draft, (draft / "lattices.ark").open("w", encoding="utf-8", newline="") as archive:
        table = "".join(f"{word} {number}\n" for word, number in numbers.items())
        (draft / "words.txt").write_text(table, encoding="utf-8", newline="")
        for name in sorted(lattices):
            archive.writelines(_kaldi_lines(name, lattices[name], numbers))
            with file_for(draft, name, ".lat").open("w", encoding="utf-8", newline="") as file:
                file.writelines(_htk_lines(name, lattices[name]))


def _htk_lines(name: str, lattice: Lattice) -> Iterator[str]:
    """HTK keeps a word at the node where it ends, so arcs of different words reach their target by way of others."""
    nodes, ends = len(lattice.frames), dict[tuple[int, int, int], int]()
    through = [ends.setdefault(key, nodes + len(ends)) for key in lattice.arcs[["target", "word", "end"]].tolist()]
    yield f"VERSION=1.0\nUTTERANCE={_escaped(name)}\nlmscale={lattice.lm_weight:g} wdpenalty={lattice.word_penalty:g}\n"
    yield f"N={nodes + len(ends)} L={len(through) + len(ends)}\n"
    for node, frame in enumerate(lattice.frames.tolist()):
        yield f"I={node} t={frame * lattice.shift:.3f} W=!NULL\n"
    for node, (_, word, frame) in enumerate(ends, nodes):
        label = "!NULL" if word == NO_WORD else _escaped(lattice.vocabulary[word])
        yield f"I={node} t={frame * lattice.shift:.3f} W={label}\n"
    for link, (source, _, _, _, acoustic, language) in enumerate(lattice.arcs.tolist()):
        yield f"J={link} S={source} E={through[link]} a={acoustic:.3f} l={language:.4f}\n"
    for place, (target, _, _) in enumerate(ends):
        yield f"J={len(through) + place} S={nodes + place} E={target} a=0 l=0\n"


def _escaped(text: str) -> str:
    return re.sub(r"""^['"]|[\\ ]""", r"\\\g<0>", text)


def _kaldi_lines(name: str, lattice: Lattice, numbers: Mapping[str, int]) -> Iterator[str]:
    """A compact lattice as text. Kaldi takes times from the number of transition ids, so each frame has the id 1."""
    frames, pauses = lattice.frames.tolist(), dict[tuple[int, int], int]()
    yield f"{name}\n"
    for source, target, word, end, acoustic, language in lattice.arcs.tolist():
        node = pauses.setdefault((target, end), len(frames) + len(pauses)) if end < frames[target] else target
        label = 0 if word == NO_WORD else numbers[lattice.vocabulary[word]]
        yield f"{source} {node} {label} {-language:.4f},{-acoustic:.3f},{'_'.join('1' * (end - frames[source]))}\n"
    for (target, end), node in pauses.items():
        yield f"{node} {target} 0 0,0,{'_'.join('1' * (frames[target] - end))}\n"
    yield f"{len(frames) - 1} 0,0,\n\n"
