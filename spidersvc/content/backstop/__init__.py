"""Finds possible passages: keywords in what a page holds or loads, but was not seen to show."""
