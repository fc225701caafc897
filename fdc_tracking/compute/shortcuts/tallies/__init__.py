"""From the outputs of many models to their scores."""
