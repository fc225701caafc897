"""Numbers and verdicts from stored curves. The words for them are in ``report``."""
