"""One job in one process: its folder, its turn-taking between hosts, and its end."""
