"""The spiders `search` and `links`."""
