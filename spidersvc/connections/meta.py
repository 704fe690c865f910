"""The keys of `Request.meta` that steer a download, beside Scrapy's own."""

ROUTE = "route"  # a routes.Route, which the downloader sets for the transport
WANTED = "body_wanted"  # a transfer.Wanted; without it, every body is downloaded
KEEP_FIRST = "keep_first_bytes"  # cut a body at download_maxsize instead of failing
CERTIFICATES_ONLY = "certificates_only"  # send nothing; the body is the server's certificates
FOR_ISSUER = "for_issuer"  # part of the search for a missing intermediate certificate
COOKIES = "chain_cookies"  # those to send; after the download, also those that it set
SECONDS = "download_seconds"  # summed over redirects and retries

NOT_BEFORE = "not_before"  # the request is held until this monotonic time
TRIES = "retry_times"

ROBOTS_FOR = "robots_for"  # the origin whose robots.txt this is, through redirects
ROBOTS_RULES = "robots_rules"  # the robots.RobotsRules that let the request pass

FOLLOW_ONLY = "follow_only"  # if set, a redirect to any other URL is left to the spider
