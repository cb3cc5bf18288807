"""Neural acoustic models and their training. PyTorch, from the extra ``neural``, is imported only when one is used."""
