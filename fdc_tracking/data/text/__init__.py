"""Finding a table in text or cells that were written for people."""
