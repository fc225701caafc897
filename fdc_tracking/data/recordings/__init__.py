"""Readers of recordings, and their binning into rows."""
