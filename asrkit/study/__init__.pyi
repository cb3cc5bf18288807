from .demo import run_demo as run_demo
from .inspection.page import inspect_study as inspect_study
from .measures import Measure as Measure
from .report.figures import plot_nmse as plot_nmse
from .report.outputs import format_results as format_results
from .run.results import Results as Results
from .study import check_study as check_study
from .study import run_study as run_study
