"""The settings that every page's templates share."""

from pathlib import Path

lazy import jinja2


def page_templates(folder: Path) -> jinja2.Environment:
    """Templates in which users' text stays text, and a missing value is an error."""
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(folder),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
