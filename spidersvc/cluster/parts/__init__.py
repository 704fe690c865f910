"""A part is a journal of its own, which an ordinary job resumes.

A round moves all that is left to do from the job's journal into parts, and ends by moving them
back. Between rounds, the job's journal is one that a single machine could have written.
"""
