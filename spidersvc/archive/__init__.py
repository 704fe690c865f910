"""Keeping a job's pages in a WARC file, and reading pages from WARC and WACZ files."""
