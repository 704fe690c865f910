"""The keys of `Request.meta` that steer a download, beside Scrapy's own."""

ENTRY = "entry"  # the journal's entry that the request is for
ROUTE = "route"  # a routes.Route, which the downloader sets for the transport
WANTED = "body_wanted"  # a transfer.Wanted; without it, every body is downloaded
KEEP_FIRST = "keep_first_bytes"  # cut a body at download_maxsize instead of failing
CERTIFICATES_ONLY = "certificates_only"  # send nothing; the body is the server's certificates
FOR_ISSUER = "for_issuer"  # part of the search for a missing intermediate certificate
COOKIES = "chain_cookies"  # those to send; after the download, also those that it set
JAR = "jar"  # a cookies.Jar that takes the place of the login's cookies and storage
ANONYMOUS = "anonymous"  # it gets none of the login's headers and passwords either
OUTDATED = "outdated"  # another answer renewed the session while this request was on its way
SECONDS = "download_seconds"  # summed over redirects and retries

NOT_BEFORE = "not_before"  # the request is held until this monotonic time
TRIES = "retry_times"
REFUSED = "refused"  # the last try was too much for its host's rate
SENT_AT = "sent_at"  # when the last try went on the wire, by the monotonic clock
HEARD_AT = "heard_at"  # when that try ended
FAILED_AT = "failed_at"  # when the first try for this URL failed
REDIRECTED_AT = "redirected_at"  # SENT_AT of the first request in its chain of redirects
OUTAGES = "outages"  # how many outages of its host the URL has met
# Not a page of the job: a page's script, a checked link, a probe. No outage is waited out for it.
INCIDENTAL = "subresource"
ASKED_BY = "asked_by"  # the page whose script wants it. Another site's page gets no login
OUTLAST = "outlast"  # robots.txt or a sitemap: the downloader itself waits out an outage
HELD_UP = "held_up"  # we paused its download to save memory, which may have made it fail

ROBOTS_FOR = "robots_for"  # the origin whose robots.txt this is, through redirects
ROBOTS_RULES = "robots_rules"  # the robots.RobotsRules that let the request pass

FOLLOW_ONLY = "follow_only"  # if set, a redirect to any other URL is left to the spider
WITHOUT_SESSION = "without_session"  # with FOLLOW_ONLY: one that adds a session ID is followed
