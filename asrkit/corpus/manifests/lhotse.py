"""Reading Lhotse's JSONL manifests: cuts, or recordings with the supervisions beside them."""

from pathlib import Path
from typing import Any, cast

from asrkit.corpus.audio.recording import Segment
from asrkit.corpus.corpus import Corpus
from asrkit.corpus.manifests.commands import read_command
from asrkit.corpus.manifests.common import Problems, Recordings, without_spaces
from asrkit.corpus.rows import read_json_lines
from asrkit.corpus.utterance import Step, Utterance
from asrkit.errors import AsrkitError

_Record = dict[str, Any]
_SUPERVISION = {"recording_id", "start", "duration", "channel"}
_ROUNDING = 0.001


def is_lhotse(path: Path) -> bool:
    """Whether a JSONL file's first record is a cut, a recording or a supervision."""
    _, first = next(read_json_lines(path), (0, {}))
    return "supervisions" in first or "tracks" in first or "sources" in first or first.keys() >= _SUPERVISION


def read_lhotse_corpus(path: Path, problems: Problems) -> Corpus:
    """One utterance for each supervision; with none, one for each cut or recording."""
    supervisions = path.with_name(path.name.replace("recordings", "supervisions"))
    listed = supervisions if supervisions.exists() else path
    partner = listed.with_name(listed.name.replace("supervisions", "recordings"))
    known = {str(each.get("id")): each for _, each in read_json_lines(partner)} if partner != listed else {}
    recordings = Recordings(path.parent)
    utterances, unsupervised = [], []
    first: dict[str, Utterance] = {}
    for line, record in read_json_lines(listed):
        with problems.at(listed, line):
            for utterance in _utterances(record, known, recordings):
                earlier = first.setdefault(utterance.id, utterance)
                if earlier is utterance or not ("supervisions" in record and _is_repeat(utterance, earlier)):
                    utterances.append(utterance)
                if record.get("supervisions") == []:
                    unsupervised.append(utterance.id)
    with problems.at(partner):
        recordings.refuse_lone_namesake()
    if 0 < len(unsupervised) < len(utterances):  # A window between a recording's supervisions is no utterance.
        empty = set(unsupervised)
        supervised = {_segment(each).recording_id for each in utterances if each.id not in empty}
        utterances = [e for e in utterances if e.id not in empty or _segment(e).recording_id not in supervised]
    return Corpus(utterances, dict.fromkeys([listed, partner]), str(path))


def supervision_fields(path: Path) -> dict[str, dict[str, str]]:
    """By id, each supervision's own and custom fields that hold text or a number, such as ``gender``."""
    found = {}
    for _, record in read_json_lines(path):
        for each in record.get("supervisions") or [record]:
            fields = (each.get("custom") or {}) | each
            plain = {name: str(value) for name, value in fields.items() if isinstance(value, str | int | float)}
            found[without_spaces(str(each.get("id")))] = plain
    return found


def _segment(utterance: Utterance) -> Segment:
    return cast(Segment, utterance.source)


def _is_repeat(utterance: Utterance, earlier: Utterance) -> bool:
    """Whether both are one supervision, which each cut that it overlaps lists whole."""
    one, other = _segment(utterance), _segment(earlier)
    return (
        (one.recording, utterance.words, utterance.speaker) == (other.recording, earlier.words, earlier.speaker)
        and abs(one.start - other.start) < _ROUNDING
        and abs((one.end or 0) - (other.end or 0)) < _ROUNDING
    )


def _utterances(record: _Record, known: dict[str, _Record], recordings: Recordings) -> list[Utterance]:
    try:
        return [_utterance(*part, recordings) for part in _parts(record, known)]
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise AsrkitError(f"not a Lhotse cut, recording or supervision of audio files ({error!r})") from None


def _parts(record: _Record, known: dict[str, _Record]) -> list[tuple[_Record, _Record, float]]:
    """Each supervision, with its recording and the time from which its start is counted."""
    if "tracks" in record:
        raise AsrkitError("mixed cuts are not read. Save their audio with Lhotse's CutSet.save_audios")
    if "sources" in record:
        channels = [channel for source in record["sources"] for channel in source["channels"]]
        return [({"id": record["id"], "start": 0, "duration": record["duration"], "channel": channels}, record, 0.0)]
    if "supervisions" in record:
        whole = {**record, "start": 0}
        supervisions = record["supervisions"] or [whole]
        if isinstance(channel := record.get("channel"), int):  # A cut of one channel is heard on it alone.
            supervisions = [
                each if isinstance(each.get("channel"), int) else each | {"channel": channel} for each in supervisions
            ]
        return [(each, record["recording"], record["start"]) for each in supervisions]
    if record["recording_id"] not in known:
        raise AsrkitError(
            f"the recording '{record['recording_id']}' is unknown. List it in a manifest beside this one, "
            "with 'recordings' for 'supervisions' in its name"
        )
    return [(record, known[record["recording_id"]], 0.0)]


def _utterance(supervision: _Record, recording: _Record, offset: float, recordings: Recordings) -> Utterance:
    if recording.get("transforms"):
        raise AsrkitError("transformed recordings are not read. Save their audio with Lhotse's CutSet.save_audios")
    wanted = supervision.get("channel", recording["sources"][0]["channels"])
    channels = wanted if isinstance(wanted, list) else [wanted]
    sources = [each for each in recording["sources"] if channels[0] in each["channels"]]
    source = sources[0]
    steps: tuple[Step, ...] = ()
    if source["type"] not in ("file", "command") or (len(channels) > 1 and channels != source["channels"]):
        raise AsrkitError("only one or all channels of a local file are read. Save the audio with CutSet.save_audios")
    channel = source["channels"].index(channels[0]) if len(channels) < len(source["channels"]) else None
    if source["type"] == "command":
        converted, steps = read_command(source["source"], recordings)
        audio = converted if channel is None else recordings.get(converted.path, channel)
    else:
        audio = recordings.get(source["source"], channel)
    start, text = float(offset) + float(supervision["start"]), supervision.get("text")
    end, name = start + float(supervision["duration"]), without_spaces(str(recording.get("id", "")))
    number = str(channels[0] + 1) if len(channels) == 1 else ""  # CTM counts channels from 1.
    segment = Segment(audio, 0.0 if -_ROUNDING < start < 0 else start, end, name, number)
    speaker = without_spaces(str(supervision.get("speaker") or ""))
    words = None if text is None else tuple(text.split())
    return Utterance(without_spaces(str(supervision["id"])), segment, words, speaker, steps)
