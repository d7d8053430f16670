"""Runs the suite as a Windows program, under Wine."""
