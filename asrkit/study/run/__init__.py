"""The study file, its grid, and the cells that are run."""
