from .demo import run_demo as run_demo
from .outputs import format_results as format_results
from .results import Results as Results
from .run import run_study as run_study
