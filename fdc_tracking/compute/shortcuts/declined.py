"""How a shortcut steps aside."""


class Declined(Exception):
    """The shortcut cannot promise a refit's scores. The message says why, and goes on record."""
