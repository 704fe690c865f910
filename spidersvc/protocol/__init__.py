"""Arguments, rows, summaries and events: the data that all parts share."""
