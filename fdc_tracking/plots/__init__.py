"""Figures, drawn from stored curves and the numbers of ``analysis``."""
