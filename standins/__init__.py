"""Stand-in drivers, over which the real adapters run without their hardware."""
