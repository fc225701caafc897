# Scales for the models that need it: see docs/config.md.
name: auto
