import re

import asrkit
from asrkit.recogniser.vocabulary import reference_steps
from asrkit.runtime.cache import Cache
from tests.builders import LEXICONS


def test_references_are_scored_in_the_words_that_training_made_of_such_text(study, tmp_path):
    plain = asrkit.run_study(study('[systems]\nbase = "mfcc | cms | deltas"'))
    text = tmp_path / "test" / "text"
    text.write_text(re.sub(r" (\w+)\n", lambda word: f" {word[1].title()}.\n", text.read_text()))
    written = asrkit.run_study(study('[systems]\nbase = "mfcc | cms | deltas"'))
    assert written.score("base").errors == plain.score("base").errors < 10
    assert (plain.study.normalise, written.study.normalise) == ("none", "spoken")


def test_a_final_apostrophe_alone_does_not_change_how_a_study_scores():
    settings = asrkit.Settings(lexicon=LEXICONS / "digits.dict")
    assert reference_steps(settings, {"one", "two'"}, None, Cache(None)) == ""
    assert reference_steps(settings, {"one", "'two'"}, None, Cache(None)) == "spoken"
