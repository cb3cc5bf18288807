"""Write a Mandarin lexicon of initials and tonal finals for the words or characters of some texts.

Readings come from pypinyin, in context: a character gets each reading that it has somewhere in the texts.
"""

import argparse
import functools
import sys

from pypinyin import Style, lazy_pinyin
from pypinyin.contrib.tone_convert import to_finals, to_initials

from asrkit import AsrkitError, language
from asrkit.errors import listing
from asrkit.runtime.files import protect_inputs

_SHORT_FINALS = {"iou": "iu", "uei": "ui", "uen": "un"}
_APICAL_VOWELS = dict.fromkeys(["z", "c", "s"], "iy") | dict.fromkeys(["zh", "ch", "sh"], "ix") | {"r": "iz"}


@functools.cache
def syllable_phones(syllable: str) -> tuple[str, str]:
    """Pinyin such as ``zhong1`` in THCHS-30's phones. A syllable with no initial gets aa, ee, ii, oo, uu or vv."""
    initial, final = to_initials(syllable), to_finals(syllable).replace("ê", "ei")
    if not final:  # The interjections m, n, ng and hm.
        initial, final = "", "en"
    final = _APICAL_VOWELS.get(initial, final) if final == "i" else _SHORT_FINALS.get(final, final)
    return initial or 2 * final[0], final + syllable[-1]


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("texts", nargs="+", metavar="TEXT", help="corpora, or files with a sentence on each line")
    parser.add_argument("--out", required=True, metavar="FILE")
    parser.add_argument("--unit", choices=["word", "char"], default="word", help="words need spaces between them")
    parser.add_argument("--ids", action=argparse.BooleanOptionalAction, help="whether lines hold utterance ids")
    options = parser.parse_args(arguments)
    protect_inputs(options.out, [file for text in options.texts for file in language.text_files(text)])

    sentences = [sentence for text in options.texts for sentence in language.read_sentences(text, ids=options.ids)]
    entries, unreadable = [], set()
    for word in dict.fromkeys(word for sentence in sentences for word in sentence):
        syllables = lazy_pinyin(
            word, Style.TONE3, errors=lambda text: [""] * len(text), neutral_tone_with_five=True, tone_sandhi=True
        )
        pieces = (
            zip(word, ([each] for each in syllables), strict=True) if options.unit == "char" else [(word, syllables)]
        )
        for piece, reading in pieces:
            if all(len(syllable) > 1 for syllable in reading):
                entries.append((piece, [phone for syllable in reading for phone in syllable_phones(syllable)]))
            else:
                unreadable.add(piece)
    if unreadable:
        print(f"No Mandarin reading, so add them yourself: {listing(sorted(unreadable), 30)}", file=sys.stderr)
    language.write_lexicon(options.out, language.Lexicon.from_entries(entries))


if __name__ == "__main__":
    try:
        main()
    except AsrkitError as error:
        sys.exit(f"error: {error}")
