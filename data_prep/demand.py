"""Prepare noises from DEMAND (J. Thiemann, N. Ito and E. Vincent, CC BY-SA 3.0): five minutes of each place.

Writes the first of each place's 16 microphones, as PLACE.wav. Ten places are downloaded, at 16 kHz. With --source, all
that the copy has are taken.
"""

from argparse import Namespace
from pathlib import Path

from asrkit.preparation import Download, Downloads, Splits, copy_file, located, run_script

PUBLISHED = {
    place: Download(f"https://zenodo.org/records/1227121/files/{place}_16k.zip", f"md5:{checksum}")
    for place, checksum in {
        "DKITCHEN": "7ffbf52d7f4699f96927846103dc8788",
        "DLIVING": "46741384d9e434a0bd8b3ec1830b6052",
        "DWASHING": "7e5ee9437ce9409c5f9a779b6212a240",
        "NFIELD": "a740046c6f4e174e16f5d568aaec5024",
        "OMEETING": "62f7cfe7fe6d30b7d8a215fe37c2dfd2",
        "OOFFICE": "7b61cc2d182d5a654cb9c3101ddd4041",
        "PCAFETER": "99927d148128254141a9417d051510bb",
        "STRAFFIC": "2efa87262f272bbf9ba578088e81939c",
        "TBUS": "706b11b0d8504f9f3b3f3211e91b3863",
        "TCAR": "4d930012796bd298932245a26189f973",
    }.items()
}


def prepare(options: Namespace, downloads: Downloads, draft: Path) -> Splits:
    for source in [options.source] if options.source else map(downloads.archive, PUBLISHED.values()):
        located(source, "ch01.wav")
        for path in sorted(source.rglob("ch01.wav")):
            copy_file(path, draft / f"{path.resolve().parent.name.lower()}.wav")
    return {}


if __name__ == "__main__":
    run_script(globals())
