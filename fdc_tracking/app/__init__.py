"""The command line: from Hydra configs to recorded runs."""
