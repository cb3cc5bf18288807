import pytest

from asrkit import AsrkitError, run_study, score
from asrkit.corpus import load_corpus
from asrkit.language import Lexicon
from asrkit.study import format_results
from asrkit.study.measures.error_rates import phone_score

LEXICON = Lexicon.from_entries(
    [("the", "DH AH"), ("the", "DH IY"), ("thee", "DH IY"), ("two", "T UW"), ("too", "T UW"), ("tooth", "T UW TH")]
)
WITH_LEXICON = '[recogniser]\nunits = "word"\niterations = 4\nstates = 5\nlexicon = "lexicon.txt"\n'


@pytest.mark.parametrize(
    ("reference", "hypothesis", "errors"),
    [("the two", "thee too", 0), ("thee two", "the too", 0), ("the two", "the tooth", 1), ("the two", "", 4)],
)
def test_phone_errors_are_those_of_the_closest_pronunciations(reference, hypothesis, errors):
    found = phone_score(score({"a": reference}, {"a": hypothesis}), LEXICON)
    assert (found.errors, found.reference_length, found.measure) == (errors, 4, "PER")


def test_a_study_counts_phones_and_needs_all_of_them(study, tmp_path):
    with pytest.raises(AsrkitError, match="per needs a lexicon"):
        run_study(study(top='measures = ["per"]'))
    words = [each.words[0] for each in load_corpus(tmp_path / "test")]
    first, *others = entries = [f"{word} {' '.join(word.upper())}\n" for word in sorted(set(words))]
    path = study(WITH_LEXICON + "[conditions]\nloud = 'noise(snr=0)'", 'measures = ["per", "cer"]')
    (tmp_path / "lexicon.txt").write_text("".join(others))
    with pytest.raises(AsrkitError, match=f"lacks {first.split()[0]}"):
        run_study(path)
    (tmp_path / "lexicon.txt").write_text("".join(entries))
    results = run_study(path, tmp_path / "out", jobs=1)
    assert results.score("default").errors == results.score("default", measure="cer").errors > 0
    assert f"{len(''.join(words))} phones" in format_results(results)


def test_a_study_folds_case_as_its_language_does(study, tmp_path):
    for name, spelling in ("train", " sıx"), ("test", " SIX"):
        (tmp_path / name / "text").write_text((tmp_path / name / "text").read_text().replace(" six", spelling), "utf-8")
    errors = [run_study(study(top=top), jobs=1).score("default").errors for top in ('language = "tr"', "")]
    assert errors[0] < errors[1]
