"""Runs the pytest sessions of one `urcts run` and gathers their results."""
