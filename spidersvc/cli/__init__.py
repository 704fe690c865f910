"""The `spidersvc` command."""
