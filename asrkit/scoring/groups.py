"""The groups of a reference's utterances."""

from pathlib import Path

from asrkit.corpus import load_corpus
from asrkit.corpus.attributes import Groups, corpus_attributes, find_groups, kaldi_attributes, table_attributes
from asrkit.corpus.manifests.lhotse import is_lhotse
from asrkit.corpus.rows import is_table, plain_heading, read_table
from asrkit.runtime.files import PathLike
from asrkit.scoring.scores import Score
from asrkit.scoring.sources import load_transcripts


def reference_groups(reference: PathLike, name: str, score: Score) -> Groups:
    """``name`` is ``speaker``, ``duration``, a column or pattern field, or a ``utt2*`` or ``spk2*`` file.

    Such a file is given by its path, or lies beside the reference. The audio is opened only if nothing else says.
    """
    path, ids = Path(reference), [utterance.id for utterance in score.utterances]
    speakers = {utterance.id: utterance.speaker for utterance in score.utterances if utterance.speaker}
    if (file := Path(name)).name.startswith(("utt2", "spk2")) and file.is_file():
        return find_groups(kaldi_attributes(file.parent, speakers), file.name, ids)
    attributes = kaldi_attributes(path if path.is_dir() else path.parent, speakers)
    if is_table(path) and path.is_file() and not path.name.endswith(".gz"):
        attributes |= table_attributes(path)
    attributes |= {"speaker": lambda: speakers} if speakers else {}
    if name != "speaker" and plain_heading(name) not in map(plain_heading, attributes):
        if path.suffix.lower() == ".stm":
            segments = load_transcripts(path).segments
            attributes["duration"] = lambda: {each.id: str(each.end - each.start) for each in segments}
        elif path.name == "text" and path.with_name("wav.scp").is_file():
            attributes = corpus_attributes(load_corpus(path.parent)) | attributes
        elif not path.is_file() or _lists_audio(path):
            attributes |= corpus_attributes(load_corpus(path))
    return find_groups(attributes, name, ids)


def _lists_audio(path: Path) -> bool:
    if not is_table(path):
        return False
    return (".json" in path.name.lower() and is_lhotse(path)) or any("audio" in row.cells for row in read_table(path))
