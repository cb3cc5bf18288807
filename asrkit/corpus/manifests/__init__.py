"""The forms in which corpora list their utterances."""
