"""Finding keywords in a text, and cutting the passages that they are in."""
