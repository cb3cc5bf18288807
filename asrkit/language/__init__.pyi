from .arpa import read_arpa as read_arpa
from .automaton import WordAutomaton as WordAutomaton
from .automaton import isolated_words as isolated_words
from .automaton import word_loop as word_loop
from .lexicon import Lexicon as Lexicon
from .lexicon import base_phone as base_phone
from .lexicon_file import read_lexicon as read_lexicon
from .spelling import WordIndex as WordIndex
