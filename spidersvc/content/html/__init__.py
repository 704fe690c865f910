"""Web pages: from markup to the text, links and signs that a browser would show."""
