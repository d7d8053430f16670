"""Runs of the suite on other drivers and other releases."""
