"""Typed settings, and the objects that are built from them."""
