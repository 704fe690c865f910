"""What earlier releases stored of rows and pages, in today's terms.

The journal, the result folder and the service each have a `migrations.py` for their own files.
"""
