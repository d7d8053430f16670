"""Runs the pytest session of one `urcts run` and gathers its results."""
