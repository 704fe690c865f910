"""Everything between a request and a server: limits, robots.txt, retries and the wire."""
