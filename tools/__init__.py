"""Programs that measure the suite, or run it on other runtimes. Most have a nox session."""
