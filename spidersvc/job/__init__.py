"""One job: what it is to do, its folder, and the parts that Scrapy's components work with."""
