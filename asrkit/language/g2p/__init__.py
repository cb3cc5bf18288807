"""Pronunciations from spelling: by a model that learns from a lexicon, or letter by letter."""
