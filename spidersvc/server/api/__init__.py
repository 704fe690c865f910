"""The HTTP API, as docs/reference/api.md describes it."""
