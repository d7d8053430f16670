"""Pages, summaries and C reproducers, made from stored results."""
