"""Features that are kept in files."""
