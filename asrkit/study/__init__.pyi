from .demo import run_demo as run_demo
from .feature_error import plot_nmse as plot_nmse
from .outputs import format_results as format_results
from .results import Results as Results
from .run import run_study as run_study
