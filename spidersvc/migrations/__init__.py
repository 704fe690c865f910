"""What earlier releases stored of rows, pages and result folders, in today's terms.

The journal and the service each have a `migrations.py` for their own files.
"""
