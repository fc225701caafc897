name: each
