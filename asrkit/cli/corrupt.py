"""``asrkit corrupt``"""

import logging
from pathlib import Path
from typing import Annotated, Any, cast

from typer import Argument, Option

from asrkit.cli.options import Jobs, Plugins, session


def command(
    corpus: Annotated[Path, Argument(help="A corpus in any form.")],
    out: Annotated[Path, Argument(help="A new or empty folder.")],
    condition: Annotated[str, Option(metavar="CHAIN", help="Such as \"noise('white', snr=10) | telephone\".")],
    prepare: Annotated[str, Option(metavar="CHAIN", help="Applied first, as a study's prepare is.")] = "",
    role: Annotated[str, Option(metavar="test|train", help="Each role hears its own half of a noise file.")] = "test",
    seed: Annotated[int, Option(metavar="N", min=0, help="Another seed gives other noise.")] = 0,
    rate: Annotated[
        int, Option(metavar="HZ", help="The model's rate. Audio above it is resampled before noise is added.")
    ] = 16000,
    plugins: Plugins = None,
    jobs: Jobs = None,
) -> None:
    """Write a corpus, as heard through noise, channels or codecs, as a Kaldi data directory."""
    from asrkit import conditions
    from asrkit.corpus import write_kaldi_directory

    with session(jobs, plugins):
        clean = conditions.prepare(corpus, prepare, seed, cast(Any, role), rate=rate)
        degraded = conditions.degrade(clean, condition, seed, cast(Any, role), rate=rate)
        write_kaldi_directory(degraded, out)
    logging.getLogger(__name__).info("Wrote %s: %d utterances", out, len(degraded))
