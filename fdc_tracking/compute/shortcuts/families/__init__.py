"""A file for each family of estimators: what it shares, and the settings that it takes."""
