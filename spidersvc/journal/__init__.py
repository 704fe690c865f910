"""A job's journal: all of its SQL, its typed state and its migrations."""
