"""The conformance suite for oneAPI Unified Runtime.

The public surface is the `urcts` command, `results.json`, `adapters.toml` and the names that
docs/test-api.md lists. Other modules are internal.
"""

__version__ = "0.1.0"
