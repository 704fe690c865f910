"""Scrapy signals of our own."""

# Sent with `progress` (protocol.events.Progress) after each commit of the journal.
progress = object()
# Sent with `response` and `original` when a page's scripts have been run, or found not to run.
rendered = object()
# Sent with `item` and `spider` as an item leaves the last pipeline, before anything else can run.
processed = object()
