from .audio import Audio as Audio
from .corpus import Corpus as Corpus
from .loading import CorpusLike as CorpusLike
from .loading import load_corpus as load_corpus
from .overlap import check_disjoint as check_disjoint
from .utterance import Utterance as Utterance
from .writing import save_audio as save_audio
from .writing import write_kaldi_directory as write_kaldi_directory
