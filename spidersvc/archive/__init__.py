"""Keeping a job's pages in a WARC file, and reading pages from WARC and WACZ files.

warcio is slow to load and most jobs do not need it, so it is imported where it is used.
"""
