"""This process and its workers: their environment, and how they end."""
