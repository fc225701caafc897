"""From a config to a recorded run, for the command line and for Python."""
