"""A job's journal: all of its SQL, its typed state and its migrations.

`database.Journal` is the way in. To store something new, add it to `facts.py`, or to `schema.py`
and `migrations.py`.
"""
