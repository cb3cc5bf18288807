from .errors import AsrkitError as AsrkitError
from .recogniser import Recogniser as Recogniser
from .recogniser import Settings as Settings
from .recogniser import load as load
from .recogniser import train as train
from .scoring import Score as Score
from .scoring import score as score
from .study import run_study as run_study
