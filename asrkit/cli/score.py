"""``asrkit score``."""

import json
import shutil
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from asrkit.errors import AsrkitError

if TYPE_CHECKING:
    from asrkit.scoring import Score


def command(
    reference: Annotated[str, Argument(metavar="REF", help="A transcript file or a corpus.")],
    hypotheses: Annotated[list[str], Argument(metavar="HYP...", help="Of several, the first is the baseline.")],
    unit: Annotated[
        str, Option(metavar="word|char|mixed", help="mixed: Chinese, Thai and the like by character.")
    ] = "word",
    as_json: Annotated[bool, Option("--json", help="Print one JSON object, or a list for several HYP.")] = False,
    by_speaker: Annotated[bool, Option("--by-speaker", help="Add each speaker's score.")] = False,
    groups: Annotated[
        list[str] | None,
        Option(
            "--groups", metavar="NAME", help="Add scores by duration, a column, or a spk2* or utt2* file; repeatable."
        ),
    ] = None,
    won_lost: Annotated[
        int, Option(metavar="N", min=0, help="Add the N words most won, and most lost, against the baseline.")
    ] = 0,
    alignments: Annotated[bool, Option("--alignments", help="Add each reference above its hypothesis.")] = False,
    confusions: Annotated[int, Option(metavar="N", min=0, help="Add the N commonest errors.")] = 0,
    speakers: Annotated[
        str | None,
        Option(metavar="FILE|REGEX", help="An utt2spk file, a pattern in each id, or 'prefix': up to a - or _."),
    ] = None,
    case_sensitive: Annotated[bool, Option("--case-sensitive", help="Do not fold letter case.")] = False,
    remove_punctuation: Annotated[bool, Option("--remove-punctuation", help="Take punctuation as spaces.")] = False,
    unicode_form: Annotated[str, Option(metavar="NFC|NFKC", help="NFKC also folds full-width letters.")] = "NFC",
    ignore: Annotated[list[str] | None, Option(metavar="WORD", help="Drop a word from both sides; repeatable.")] = None,
    language: Annotated[str | None, Option(metavar="CODE", help="Fold case as this language does: tr, az.")] = None,
    remove_hyphens: Annotated[bool, Option("--remove-hyphens", help="Delete hyphens, joining the parts.")] = False,
    normalise: Annotated[
        str | None, Option(metavar="STEPS", help="english (as Whisper), english-digits, spoken, or other text steps.")
    ] = None,
    glm: Annotated[str | None, Option(metavar="FILE", help="Apply a NIST global mapping file first.")] = None,
    optional_words: Annotated[bool, Option(help="In NIST's formats, (uh) may be left out.")] = True,
    trim: Annotated[str | None, Option(metavar="ref|hyp|both", help="Cut STM or CTM to the other's time span.")] = None,
    sclite_weights: Annotated[bool, Option("--sclite-weights", help="Align with sclite's costs.")] = False,
    time_mediated: Annotated[bool, Option("--time-mediated", help="Align two CTM files by their times.")] = False,
    ref_format: Annotated[
        str | None, Option(metavar="FORMAT", help="kaldi, plain, trn, stm, ctm, mlf, hypseg or table.")
    ] = None,
    hyp_format: Annotated[str | None, Option(metavar="FORMAT", help="By default, each file shows its own.")] = None,
    ref_column: Annotated[str | None, Option(metavar="HEADING", help="The reference's column in a table.")] = None,
    hyp_column: Annotated[str | None, Option(metavar="HEADING", help="The hypothesis's column in a table.")] = None,
) -> None:
    """Count the errors in transcripts, and test whether systems differ."""
    from asrkit.scoring import compare_all, report, score
    from asrkit.scoring.contrast import won_and_lost
    from asrkit.scoring.sources import load_transcripts

    ref = load_transcripts(reference, ref_format, column=ref_column)
    if by_speaker and not ref.speakers and not speakers:
        raise AsrkitError(
            f"{reference} names no speakers. Add --speakers with an utt2spk file, with 'prefix' for each id up to its "
            "first - or _, or with a regular expression such as '^...'"
        )
    scores = [
        score(
            ref,
            hypothesis,
            unit,
            case_sensitive=case_sensitive,
            remove_punctuation=remove_punctuation,
            unicode_form=unicode_form,
            ignore=ignore or (),
            language=language,
            remove_hyphens=remove_hyphens,
            normalise=normalise,
            glm=glm,
            optional_words=optional_words,
            trim=trim,
            speakers=speakers,
            sclite_weights=sclite_weights,
            time_mediated=time_mediated,
            hypothesis_format=hyp_format,
            hypothesis_column=hyp_column,
        )
        for hypothesis in hypotheses
    ]
    systems = list(zip(hypotheses, scores, strict=True))
    comparisons = compare_all((scores[0], system) for system in scores[1:])
    groupings = _groupings(reference, groups or [], scores[0])
    if won_lost and not comparisons:
        raise AsrkitError("--won-lost compares systems. Give the baseline's hypotheses, and then another's")
    if as_json:
        records = [{"system": name} | _record(one, by_speaker, alignments, confusions) for name, one in systems]
        for record, one in zip(records, scores, strict=True) if groupings else ():
            record["groups"] = {
                name: {group: part.to_dict() for group, part in one.by_group(each).items()}
                for name, each in groupings.items()
            }
        for record, one, comparison in zip(records[1:], scores[1:], comparisons, strict=True):
            record["comparison"] = comparison.to_dict()
            for side, tokens in zip(("won", "lost"), won_and_lost(one, scores[0]), strict=True) if won_lost else ():
                record[side] = [token._asdict() for token in tokens[:won_lost]]
        print(json.dumps(records if comparisons else records[0], indent=2))
        return
    sections = []
    for name, one in systems:
        details = _details(one, by_speaker, alignments, confusions)
        details += [report.group_table(grouping, one.by_group(each)) for grouping, each in groupings.items()]
        if won_lost and one is not scores[0]:
            details.append(report.contrast_table(one, scores[0], won_lost))
        if details:
            sections += [f"== {name}", *details] if comparisons else details
    if comparisons:
        sections.append(report.score_table("system", dict(systems)))
        sections.append(report.comparison_table(hypotheses[0], dict(zip(hypotheses[1:], comparisons, strict=True))))
    else:
        sections.append(report.summary(scores[0]))
    print("\n\n".join(sections), report.method(scores[0]), sep="\n")


def _groupings(reference: str, texts: list[str], score: Score) -> dict[str, dict[str, list[str]]]:
    if not texts:
        return {}
    from asrkit.scoring.groups import reference_groups

    names = [name.strip() for text in texts for name in text.split(",") if name.strip()]
    return {name: reference_groups(reference, name, score) for name in names}


def _record(score: Score, by_speaker: bool, alignments: bool, confusions: int) -> dict[str, Any]:
    record = score.to_dict()
    if by_speaker:
        record["speakers"] = {name: part.to_dict() for name, part in score.by_speaker().items()}
    if confusions:
        record["confusions"] = [
            {"reference": ref, "hypothesis": hyp, "count": count}
            for (ref, hyp), count in score.confusions().most_common(confusions)
        ]
    if alignments:
        record["alignments"] = [utterance._asdict() for utterance in score.utterances]
    return record


def _details(score: Score, by_speaker: bool, alignments: bool, confusions: int) -> list[str]:
    from asrkit.scoring import report

    sections = []
    if alignments:
        sections.append(report.aligned_lines(score, shutil.get_terminal_size((120, 24)).columns))
    if confusions:
        sections.append(report.confusion_table(score, confusions))
    if by_speaker:
        sections.append(report.score_table("speaker", score.by_speaker()))
    return sections
