"""Evaluators that share work between the cells of one family of estimators."""
