"""Crawl speed beside our peers: `python -m benchmarks.crawl --help`."""
