"""Readers of files that hold a table."""
