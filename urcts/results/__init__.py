"""`results.json`, `adapters.toml` and the judgements made from them. Needs no runtime."""
