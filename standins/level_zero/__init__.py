"""A stand-in Level Zero driver: see docs/level-zero-stand-in.md."""
