import pytest

from asrkit.corpus import Corpus, Utterance
from asrkit.language import Lexicon, graphemic_lexicon, pronounced, read_aloud
from asrkit.runtime.cache import Cache

NUMBERS = "zero oh one two three four five six seven eight nine ten twelve nineteen twenty thirty fifty eighty hundred"
OTHERS = "thousand and a point first nineties dollars cents percent minus o'clock rubout don't worn out email cafe"
ODD = "mr. 'em em round u. s. l' homme [noise] 我 电 电脑 用 well-known"


def lexicon_of(words):
    """Each word is two phones, so that the lexicon is neither graphemic nor one of whole words."""
    return Lexicon.from_entries((word, [f"{word}1", f"{word}2"]) for word in words.split())


LEXICON = lexicon_of(f"{NUMBERS} {OTHERS} {ODD}")


def ways(token, lexicon=LEXICON):
    reading = read_aloud(lexicon, [token], Cache(None))
    return [" ".join(way) for way in reading.ways.get(token, [[token]])]


@pytest.mark.parametrize(
    ("token", "said"),
    [
        ("Rubout,", "Rubout"),
        ("(“nine.”)", "nine"),
        ("don’t", "don't"),
        ("ni\u00adne\u200b", "nine"),
        ("Worn-out!", "Worn out"),
        ("worn—out", "worn out"),
        ("well-known,", "well-known"),
        ("e-mail", "email"),
        ("café", "cafe"),
        ("Mr.,", "Mr."),
        ("“’em", "'em"),
        ("'round'", "round"),
        ("U.S.", "U. S."),
        ("l’homme", "l' homme"),
        ("我用电脑。", "我 用 电脑"),
        ("[noise],", "[noise]"),
        ("[out]", "[out]"),
        ("—", ""),
        ("21", "twenty one"),
        ("21st", "twenty first"),
        ("1984,", "nineteen eighty four"),
        ("1,984", "one thousand nine hundred eighty four"),
        ("1990s", "nineteen nineties"),
        ("3.50", "three point five zero"),
        ("$2.50", "two dollars and fifty cents"),
        ("-5%", "minus five percent"),
        ("2-3", "two three"),
        ("007", "zero zero seven"),
        ("8:00", "eight o'clock"),
        ("8:30", "eight thirty"),
        ("A4", "A four"),
        ("&", "and"),
        ("٢", "two"),
    ],
)
def test_a_token_becomes_the_lexicons_words(token, said):
    assert ways(token)[0] == said


def test_a_numeral_has_every_reading_that_the_lexicon_can_say():
    assert ways("412") == ["four hundred twelve", "four hundred and twelve", "four twelve", "four one two"]
    assert ways("412", lexicon_of("one two three four")) == ["four one two"]
    assert ways("9" * 5000) == ["9" * 5000] and ways("9" * 40) == [" ".join(["nine"] * 40)]


def test_the_lexicon_shows_the_language_of_numerals_and_of_case():
    assert ways("3,5", lexicon_of("eins zwei drei fünf komma"))[0] == "drei Komma fünf"
    assert ways("1.002", lexicon_of("uno dos tres mil"))[0] == "mil dos"
    assert ways("IŞIK", lexicon_of("ışık bir iki")) == ["ışık"]
    reading = read_aloud(lexicon_of("yes no"), ["12"], Cache(None))
    assert reading.unknown == {"12": 1} and "numerals" in reading.why_unknown()


def test_for_alignment_tokens_keep_their_spelling_and_get_the_phones_of_their_words(caplog):
    corpus = Corpus([Utterance.from_array("u", [0.0] * 80, 8000, "Worn-out, — 12 nine xylophone")])
    lexicon, corpus = pronounced(LEXICON, corpus)
    assert corpus[0].words == ("Worn-out,", "12", "nine", "xylophone")
    assert lexicon.pronunciations("Worn-out,") == [("worn1", "worn2", "out1", "out2")]
    assert lexicon.pronunciations("12") == [("twelve1", "twelve2"), ("one1", "one2", "two1", "two2")]
    assert all(lexicon.pronunciations(word) == LEXICON.pronunciations(word) for word in LEXICON.words)
    assert "xylophone" not in lexicon and "xylophone cannot be guessed, as a lexicon of 50 words" in caplog.text


def test_a_graphemic_lexicon_spells_new_words_with_the_letters_that_it_has():
    lexicon = graphemic_lexicon(["Niño", "casa", "한국", "किताब", "12"])
    assert lexicon.pronunciations("niño") == [("n", "i", "ñ", "o")] and "12" not in lexicon
    assert [len(lexicon.pronunciations(word)[0]) for word in ("한국", "किताब")] == [6, 5]
    reading = read_aloud(lexicon, ["¿Años?", "cása", "zona"], Cache(None))
    assert reading.pronunciations("¿Años?") == [("a", "ñ", "o", "s")]
    assert reading.pronunciations("cása") == [("c", "a", "s", "a")]
    assert (list(reading.unknown), reading.why_unknown()) == (["zona"], "the lexicon never has z")
