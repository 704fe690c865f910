"""Scrapy signals of our own."""

# Sent with `progress` (protocol.events.Progress) after each commit of the journal.
progress = object()
