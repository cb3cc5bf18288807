"""Stages that turn audio or its spectrum into a cleaner one."""
