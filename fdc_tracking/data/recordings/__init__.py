"""Recordings: readers fill in a ``Recording``, ``checks`` judges it, and ``rows`` bins it."""
