"""Runs pages' scripts in a browser, whose requests all go through our downloader."""
