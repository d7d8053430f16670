"""Finds a runtime, binds it with cffi, and makes and records calls."""
