"""Well-known analytics, advertising and consent services. They add nothing to a page's own text,
and a request to one would count our crawl as a visit."""

import re

# Each stands for its subdomains too.
_DOMAINS = """
2o7.net addthis.com addtoany.com adnxs.com adobedtm.com adroll.com ads-twitter.com ads.linkedin.com
adsafeprotected.com amazon-adsystem.com amplitude.com analytics.ahrefs.com analytics.google.com
analytics.tiktok.com analytics.twitter.com bat.bing.com browser-intake-datadoghq.com bugsnag.com
chartbeat.com chartbeat.net clarity.ms cloudflareinsights.com connect.facebook.net contentsquare.net
cookiebot.com cookielaw.org cookieyes.com crazyegg.com criteo.com criteo.net ct.pinterest.com
datadoghq-browser-agent.com demdex.net doubleclick.net etracker.com fullstory.com gc.zgo.at
getclicky.com goatcounter.com google-analytics.com googleadservices.com googlesyndication.com
googletagmanager.com googletagservices.com heap.io heapanalytics.com hm.baidu.com hotjar.com
hotjar.io hs-analytics.net hs-banner.com hs-scripts.com i.posthog.com ioam.de js-agent.newrelic.com
logrocket.io luckyorange.com matomo.cloud mc.yandex.com mc.yandex.ru mixpanel.com moatads.com
mouseflow.com munchkin.marketo.net mxpnl.com nr-data.net omtrdc.net onetrust.com outbrain.com
pardot.com parsely.com piwik.pro pixel.wp.com plausible.io quantserve.com scorecardresearch.com
segment.com segment.io sentry-cdn.com sentry.io sharethis.com simpleanalyticscdn.com
siteimproveanalytics.com siteimproveanalytics.io snap.licdn.com statcounter.com stats.wp.com
taboola.com tiqcdn.com track.hubspot.com umami.is usefathom.com usercentrics.eu
"""
# The same services, and their like, where a site serves them itself.
_PATHS = """
/_vercel/insights/ /_vercel/speed-insights/ /analytics.js /cdn-cgi/rum /cdn-cgi/zaraz/ /fbevents.js
/g/collect /ga.js /gtag/js /gtm.js /js/plausible.js /matomo.js /matomo.php /piwik.js /piwik.php
/umami.js /urchin.js
"""


def _any_of(names: str) -> str:
    return "|".join(map(re.escape, names.split()))


_URL = re.compile(
    rf"(?:https?:)?//(?:[^/?#]*\.)?(?:{_any_of(_DOMAINS)})(?:[:/?#]|$)"
    rf"|[^?#]*(?:{_any_of(_PATHS)})(?:(?<=/)|[?#]|$)"
)
_MENTION = re.compile(_any_of(_DOMAINS + _PATHS))


def is_tracker(url: str) -> bool:
    return bool(_URL.match(url))


def mentions_tracker(code: str) -> bool:
    return bool(_MENTION.search(code))
