"""From a response's bytes to its title, text, links and counts."""
