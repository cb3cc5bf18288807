from .errors import AsrkitError as AsrkitError
from .scoring import Score as Score
from .scoring import score as score
from .study import run_study as run_study
