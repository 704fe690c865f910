"""Pure functions from evidence to outcomes. Nothing here opens a journal or imports Scrapy."""
