"""What plugs into Scrapy: the scheduler, the downloader and the fast path."""
