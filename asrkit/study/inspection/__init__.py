"""One utterance, seen and heard on its way through a study's conditions and systems."""
