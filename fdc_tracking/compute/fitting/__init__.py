"""Fitting and scoring with scikit-learn itself."""
