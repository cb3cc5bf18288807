"""Prepare MUSAN (D. Snyder, G. Chen and D. Povey, CC BY 4.0): music, speech and noise. The download is 11 GB.

Writes the folders music, noise and speech, each of which is a source for the condition noise.
"""

import shutil
from argparse import Namespace
from pathlib import Path

from asrkit.preparation import Downloads, OpenSlr, Splits, located, run_script

PUBLISHED = OpenSlr(17, "musan.tar.gz", "md5:0c472d4fc0c5141eca47ad1ffeb2a7df")


def prepare(options: Namespace, downloads: Downloads, draft: Path) -> Splits:
    source = located(options.source or downloads.archive(PUBLISHED), "noise/free-sound")
    for kind in "music", "noise", "speech":
        folder = located(source, kind) / kind
        if options.wav:
            shutil.copytree(folder, draft / kind)
        else:
            (draft / kind).symlink_to(folder, target_is_directory=True)
    return {}


if __name__ == "__main__":
    run_script(globals())
