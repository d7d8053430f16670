"""A stand-in Level Zero driver: see docs/stand-ins.md."""
