"""Which URLs a job knows, which come next, and what became of each."""
