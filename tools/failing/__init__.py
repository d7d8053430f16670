"""Makes one call of a driver fail when a test says so."""
