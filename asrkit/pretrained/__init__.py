"""Models that were trained elsewhere. PyTorch and Transformers are imported only when one is run."""
