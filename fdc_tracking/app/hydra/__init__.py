"""Launching, arguments and multiruns. Hydra is used here and nowhere else."""
