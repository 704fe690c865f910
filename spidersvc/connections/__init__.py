"""The policy for every request: limits, robots.txt, the guard, the proxy, credentials and retries.

`transport/` lies beneath it, and only carries out what has been decided here.
"""
