"""A study's tables, figures and pages."""
