"""Text in pictures and scans, in three steps.

A format's reader lists the pictures in a body. A worker of its own looks at each (`looking`), which
is slow and knows no keyword. Then the keywords are counted in what it saw (`counting`).
"""
