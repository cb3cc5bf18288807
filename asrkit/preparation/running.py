"""Running a preparation script: its command line, and writing its output whole or not at all."""

import argparse
import logging
import runpy
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from asrkit.corpus import Corpus, Utterance, load_corpus, save_audio, write_kaldi_directory
from asrkit.corpus.audio.recording import Recording, Segment
from asrkit.errors import AsrkitError, unknown
from asrkit.preparation.downloads import FOLDER, Downloads
from asrkit.preparation.shipping import plain_name, preparations, shipped, summary
from asrkit.preparation.sources import copy_file
from asrkit.runtime.files import PathLike, new_folder

Splits = Mapping[str, Iterable[Utterance]]

_log = logging.getLogger(__name__)


def prepare(name: PathLike, out: PathLike, *arguments: PathLike) -> None:
    """Prepare a corpus, a set of sounds or a lexicon in the new folder ``out``.

    ``name`` is a shipped one, or the path of your own script. ``arguments`` are those of its command line.
    """
    prepare_from_arguments(name, [str(Path(out).absolute()), *map(str, arguments)])


def prepare_from_arguments(name: PathLike, arguments: Sequence[str]) -> None:
    """As :func:`prepare`, with the folder among the ``arguments``."""
    path = _script(name)
    if path.parent == shipped("lexicons"):
        _write_lexicon(path, arguments)
    else:
        write_splits(runpy.run_path(str(path)), arguments)


def run_script(script: Mapping[str, Any]) -> None:
    """Let a preparation script run by itself. Call it with ``globals()``."""
    logging.basicConfig(format="%(message)s")
    logging.getLogger("asrkit").setLevel(logging.INFO)
    try:
        write_splits(script, sys.argv[1:])
    except AsrkitError as error:
        sys.exit(f"error: {error}")


def write_splits(script: Mapping[str, Any], arguments: Sequence[str]) -> None:
    """Call a script's ``prepare(options, downloads, draft)``, and write each split as a Kaldi directory."""
    find: Callable[[argparse.Namespace, Downloads, Path], Splits] | None = script.get("prepare")
    if find is None or find is prepare:
        raise AsrkitError(f"{script['__file__']} does not define prepare(options, downloads, draft)")
    options = _command_line(script).parse_args(arguments)
    with new_folder(options.out) as draft:
        found = find(options, Downloads(options.downloads.resolve(), options.mirror), draft)
        splits = {name: _split(name, utterances) for name, utterances in found.items()}
        sizes = [_size(name, corpus) for name, corpus in splits.items()]
        final = _final_audio(splits.values(), draft, options.out.resolve(), options.wav)
        for name, corpus in splits.items():
            write_kaldi_directory([final[each.id] for each in corpus], draft / name)
    _log.info("\n".join(sizes) or f"Wrote {options.out}")


def _script(name: PathLike) -> Path:
    if Path(name).suffix == ".py":
        if not Path(name).is_file():
            raise AsrkitError(f"the script {name} is not a file")
        return Path(name).resolve()
    known = preparations()
    if plain_name(str(name)) not in known:
        raise unknown("corpus or lexicon", str(name), known)
    return known[plain_name(str(name))]


def _write_lexicon(path: Path, arguments: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(f"asrkit prepare {path.stem}", description=summary(path))
    parser.add_argument("out", type=Path, metavar="OUT", help=f"a new or empty folder, for {path.stem}.dict")
    if path.suffix == ".py":
        parser.add_argument("rest", nargs=argparse.REMAINDER, help="texts and options: add --help after OUT")
    options = parser.parse_args(arguments)
    with new_folder(options.out) as draft:
        if path.suffix == ".py":
            runpy.run_path(str(path))["main"]([*options.rest, "--out", str(draft / f"{path.stem}.dict")])
        else:
            for file in path.parent.glob(f"{path.stem}.*"):
                copy_file(file, draft / file.name)
    _log.info(f"Wrote {options.out / path.stem}.dict")


def _command_line(script: Mapping[str, Any]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        f"asrkit prepare {Path(script['__file__']).stem}",
        description=script["__doc__"],
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("out", type=Path, metavar="OUT", help="a new or empty folder")
    parser.add_argument("--source", type=Path, metavar="DIR", help="an unpacked copy, instead of the download")
    parser.add_argument("--wav", action="store_true", help="save speech in OUT as 16-bit WAV, which reads fastest")
    parser.add_argument(
        "--downloads", type=Path, default=FOLDER, metavar="DIR", help="where to keep them (default: %(default)s)"
    )
    parser.add_argument("--mirror", metavar="URL", help="a site that has the same paths as the publisher's")
    if "add_options" in script:
        script["add_options"](parser)
    return parser


def _split(name: str, utterances: Iterable[Utterance]) -> Corpus:
    if not (listed := list(utterances)):
        raise AsrkitError(f"this copy of the corpus has no utterances for {name}. Give a complete one")
    return load_corpus(listed)


def _size(name: str, corpus: Corpus) -> str:
    hours, speakers = corpus.durations().sum() / 3600, len(corpus.by_speaker())
    return f"{name}: {len(corpus.transcripts()):,} utterances, {speakers:,} speakers, {hours:.2f} hours"


def _final_audio(splits: Iterable[Corpus], draft: Path, out: Path, save: bool) -> dict[str, Utterance]:
    """Each utterance, with its audio where that will lie when the draft has become ``out``."""
    distinct: dict[str, Utterance] = {}
    for each in (utterance for corpus in splits for utterance in corpus):
        if (first := distinct.setdefault(each.id, each)) is not each and repr(first) != repr(each):
            raise AsrkitError(f"two splits have different utterances called {each.id}. Give each an id of its own")
    final = {name: _moved(each, draft, out) for name, each in distinct.items()}
    unsaved = [each for name, each in distinct.items() if final[name] is each and (save or each.steps)]
    if unsaved:
        final |= {each.id: each for each in save_audio(Corpus(unsaved), draft / "wav", out / "wav")}
    return final


def _moved(utterance: Utterance, draft: Path, out: Path) -> Utterance:
    source = utterance.source
    if not isinstance(source, Segment) or not (path := Path(source.recording.path)).is_relative_to(draft):
        return utterance
    recording = Recording(str(out / path.relative_to(draft)), source.recording.channel)
    return replace(utterance, source=replace(source, recording=recording))
