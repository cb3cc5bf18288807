"""What a study shows: each system against its best rival, and what else differs between them."""
