"""The names and patterns by which site software gives itself away (docs/reference/pages.md).

Each is a regular expression. Unless a comment says otherwise, it has to match a whole name, value
or path segment, in any case.
"""

from typing import Literal, NamedTuple

# Parameters that are taken out of links.

TRACKING = (
    r"utm_\w+|[gd]clid|gclsrc|[gw]braid|gad_source|fbclid|msclkid|yclid|ttclid|twclid|igshid|srsltid"
    r"|mc_[ce]id|_ga|_gl|_hs(?:enc|mi)|__hs(?:tc|sc|fp)|hsctatracking|mkt_tok|li_fat_id"
    r"|(?:pk|mtm|piwik)_(?:campaign|kwd|keyword|source|medium|content|cid)|wt\.mc_id|vero_id"
    r"|_changelist_filters"  # Django: the list that the visitor came from
)
SESSIONS = r"jsessionid|phpsessid|aspsessionid\w*|cfid|cftoken|oscsid|zenid|cgisessid|sessid"
# These may as well number a story or a conference session, so only a long random value counts.
MAYBE_SESSIONS = r"sid|session_?id"
SESSION_VALUE = r"[0-9a-f]{32}|(?=.*\d)[0-9a-z]{26}"
SESSION_SEGMENT = r"/\(S\([0-9a-z]{24}\)\)(?=/)"  # ASP.NET; looked for in the path

# Parameters that choose what is shown, and those that choose which part of a list.
IDENTIFIERS = r"\w*id|p|title|name|slug|article|post|item|product|doc|topic|t|node|path|file"
PAGINATION = r"page\w*|pg|start|offset|from|after|before|cursor|skip|seite"
# These choose a part or a translation of a page, which has text of its own.
PARTS = r"\w*tab|section|chapter|part|step|lang\w*|locale|hl"

# Actions.

LOG_OUT = (
    r"(?:user|customer|do|my)?[-_]?(?:log|sign)[-_]?(?:out|off)|abmelden|ausloggen|deconnexion"
    r"|uitloggen|cerrar[-_]sesion"
)
# Wherever these end a path, they act.
SURE_VERBS = (
    r"delete|destroy|add[-_]?to[-_]?(?:cart|basket|wishlist)|mark[-_]?(?:all[-_]?)?(?:as[-_]?)?read"
    r"|do_?delete"
)
# These are also ordinary words, and act only as a command's value or beside a record's number.
VERBS = (
    r"del|remove|erase|purge|trash|untrash|rollback|revert|restore|undelete|(?:un)?watch"
    r"|(?:un)?subscribe|(?:un)?follow|(?:un)?like|(?:up|down)?vote|(?:un)?approve|reject"
    r"|(?:un)?publish|(?:un)?lock|(?:un)?ban|(?:un)?block|(?:de)?activate|enable|disable|toggle\w*"
    r"|cancel|markpatrolled|(?:un)?flag|(?:un)?favou?rite|spam|clone|duplicate|buy[-_]?now"
    r"|move[-_]?(?:to|up|down)|(?:set|make)[-_]?(?:as[-_]?)?(?:default|primary)"
    r"|default[-_](?:for[-_])?(?:shipping|billing)"
    r"|loeschen|l%C3%B6schen|entfernen|supprimer|eliminar|borrar|elimina|excluir|verwijderen|usun"
)
# Of those, the ones that may as well name a kind of page, as in /watch/12.
NOUNS = r"watch|like|vote|lock|ban|block|flag|favou?rite|spam|clone|trash|publish|follow"
COMMANDS = r"action|act|do|cmd|command|op|task|mode|method|_method|a|func|route"
# Parameters that hold what other sites have in the path, as in ?r=post/delete.
ROUTES = r"r|q|route|fuseaction|main_page|controller"
ACTING_PARAMETERS = (
    r"add[-_]?to[-_]?(?:cart|basket|wishlist|compare)|(?:remove|undo|delete)[-_]\w+|empty[-_]cart"
    r"|delete|del|remove|log_?out|sign_?out|(?:un)?subscribe|unwatch|mylogout"
    r"|loeschen|entfernen|supprimer|eliminar|borrar|verwijderen"
)
# A site adds one of these to a link to make sure that its user meant to do it.
FORGERY_TOKENS = (
    r"_wpnonce|_?csrf\w*|_?xsrf\w*|authenticity_token|sesskey|sectok|form_key|atl_token"
)
# Looked for in the path and query.
ACTING_URLS = (
    r"[/=][^/=&:]+(?::|%3A)UserLogout"
    r"|/(?:cart|basket|wishlist|(?:product_)?compare|warenkorb|panier)/(?:index/)?"
    r"(?:add|remove|clear|change|update|empty)(?:[/?.&]|$)"
    r"|/(?:carts?|baskets?|(?:wish|watch|play)[-_]?lists?|favou?rites|bookmarks)/(?:[^/?]+/)?add/\d"
    r"|/wp-cron\.php|/(?:cron/run|run-cron)\b|/flag/(?:un)?flag/|/build\?(?:delay|token)="
    r"|[?&]mark=(?:forums|topics|all)|[?&]hash=\w+&mark|[?&](?:watch|bookmark)=.*&hash="
    r"|[?&]act=Login&CODE=03"
)
# Below these, `delete` and `logout` are the names of articles.
MANUALS = (
    r"docs?|documentation|help|manual|man|reference|ref|guides?|tutorials?|learn|kb|faq|wiki"
    r"|commands?|cli|sql|functions?|methods?|operators|statements|tags?|category|glossary"
    r"|dictionary|define|tree|blob"
)
# A link with nothing but such a text, to a URL with a query.
ACTING_TEXTS = (
    r"(?:log|sign) ?(?:out|off)|abmelden|(?:se )?déconne(?:xion|cter)|cerrar sesión|löschen"
)
# CSS, for links that a script sends in another way than GET, or only after asking.
ACTING_LINKS = (
    "a:is([data-method]:not([data-method=get i]),"
    " [data-turbo-method]:not([data-turbo-method=get i]),"
    " [data-ajax-method=post i], [data-confirm], [data-turbo-confirm], [data-post], [hx-post],"
    " [hx-put], [hx-patch], [hx-delete], [onclick*='confirm('])"
)
DOCUMENTS = (
    ".html",
    ".htm",
    ".pdf",
    ".doc",
    ".docx",
    ".xls",
    ".xlsx",
    ".ppt",
    ".pptx",
)  # never act
NO_LINKS = "/cdn-cgi/l/email-protection"  # how a URL ends that a script turns into `mailto:`

# Views.


class View(NamedTuple):
    what: str  # completes "It is"
    pattern: str  # looked for in the path and query
    # The weakest sign that confirms it. The page has the title of the one that links to it, or
    # names that one as canonical, or is `noindex`; or it is no HTML, and has no more matches.
    needs: Literal["nothing", "title", "canonical", "noindex", "format"] = "nothing"
    read: Literal["none", "some", "all"] = "some"
    software: str = ""  # only on a site whose `generator` starts with this


_SPECIAL = (
    r"(?:/|title=)(?:Special|Spezial|Sp%C3%A9cial|Especial|Speciale|Speciaal|Specjalna"
    r"|%D0%A1%D0%BB%D1%83%D0%B6%D0%B5%D0%B1%D0%BD%D0%B0%D1%8F|%E7%89%B9%E5%88%A5)(?::|%3A)"
)
_ALL_PAGES = r"(?:AllPages|SpecialPages|Alle_Seiten|Spezialseiten)(?:$|&from=[^&]*$)"
_SORT = r"(?:sort|order)(?:ing|[-_]?(?:by|dir|order))?"
SORTING = rf"{_SORT}|o|dir|direction|asc|desc"  # parameters
_GITWEB = r"[?;]p=[^;]+;a="
_COMMAND = rf"[?&;](?:{COMMANDS}|view|type|format|output|tmpl|layout|display)="

_EXPORT = r"[?&;](?:format|output)=(?:txt|text|md|[ct]sv|tab|ics)\b"
# Django sorts by ?o=-1.3. A plain ?o=2 may as well be a page number.
SORTED = View("a sorted listing", rf"[?&;](?:{_SORT}=|o=(?:-\d|\d+\.-?\d))", "title")

# The first that fits a URL applies.
VIEWS = (
    View("a list of the wiki's pages", _SPECIAL + _ALL_PAGES, read="all", software="mediawiki"),
    View(
        "a tool of the wiki",
        _SPECIAL + r"(?!MyLanguage/|FilePath/|Redirect/)",
        read="none",
        software="mediawiki",
    ),
    View("the form for a missing page", r"\?title=[^:&]+&action=edit&redlink=1", read="all"),
    View("the form for a missing page", r"&action=edit&redlink=1", read="none"),
    View("a comparison of versions", r"[?&]diff=", software="mediawiki"),
    View("an edit form", r"[?&](?:ve)?action=edit", read="none", software="mediawiki"),
    View("a page's history", r"[?&]action=history", software="mediawiki"),
    View("a stored version of a page", r"[?&]oldid=", software="mediawiki"),
    View(
        "a tool of the wiki",
        r"[?&](?:action=(?!view)|printable=|redirect=no|useskin=|uselang=|mobileaction=)"
        r"|/(?:api|load|rest)\.php",
        read="none",
        software="mediawiki",
    ),
    View(
        "a tool of the wiki",
        r"[?&](?:do=(?!index|show)|rev=\d)|/feed\.php",
        software="dokuwiki",
    ),
    View("the wiki's index", r"[?&](?:do=index|idx=)", software="dokuwiki"),
    View("a reply form", r"[?&]replytocom=\d|/comment/reply/|/posting\.php\?", read="none"),
    View("a programming interface", r"/wp-json(?:/|$)|[?&]rest_route=|/xmlrpc\.php", read="none"),
    View("the site's administration", r"/wp-admin(?:/|$)|/wp-login\.php", read="none"),
    View("a feed", r"/feed/(?:atom/|rss2?/)?$|[?&]feed=", software="wordpress"),
    View("a sorted listing", r"/\?C=[NMSD][;&]O=[AD]$"),
    View("an archive of a repository", _GITWEB + "snapshot", read="none"),
    View(
        "a repository's history",
        _GITWEB + r"(?:commit|(?:short)?log|history|blame|blobdiff|patch|rss|atom|search|tags?\b"
        r"|heads|remotes|blob_plain)|" + _GITWEB + r".*\bhb=(?!HEAD)|" + _GITWEB + "tree;h=",
    ),
    View("a stored version of a file", _GITWEB + r"blob;(?!.*\bhb=)"),
    View("a list of repositories", r"\?(?:a=(?:opml|project_index)|.*\bo=\w+$)", software="gitweb"),
    View(
        "an archive of a repository",
        r"/snapshot/[^/]+\.(?:tar|t[gbx]z|zip)\b",
        read="none",
        software="cgit",
    ),
    View(
        "a repository's history",
        # A repository may itself be named `stats`. A document's text is only under `plain`.
        r"^(?!.*/(?:tree|about)/).*/(?:commit|log|diff|patch|rawdiff|refs|tag|blame|stats|atom"
        r"|plain(?!/.*\.(?:pdf|docx?|xlsx?|pptx?|od[tsp]|rtf)$))(?:/|$)|[?&](?:id|s)=",
        software="cgit",
    ),
    View("a page in another format", _EXPORT, "format", "all"),
    SORTED,
    View("a print version", rf"[?&;]print(?:able|er)?(?:=|$)|{_COMMAND}print", "title"),
    View(
        "a page's history or form",
        rf"{_COMMAND}(?:history|revisions?|diff|edit|source|raw|reply|quote|share|email)(?:$|[&;])",
        "title",
    ),
    View("a version of a page", r"[?&;](?:rev|revision|oldid|diff)=", "canonical"),
    View("a version of a page", r"[?&;]version=\d", "noindex"),
    View("a search", r"[?&;](?:s|q|query|search|keywords?)=|/search/?\?", "canonical"),
    View(
        "a page's history, form or print version",
        r"./(?:history|revisions?|diff|compare|edit|reply|print|share|amp)(?:/\d+)*/?(?:$|\?)",
        "canonical",
    ),
)
# CSS by which software marks a view. It is looked for only on pages that are `noindex`.
VIEW_MARKUP = {
    "#mw-content-text > .noarticletext": "the wiki's notice that nobody has written this page",
    "body.mediawiki.ns-special": "a tool of the wiki",
    "body.search-results, body.search-no-results": "a search",
}
# CSS for a form in which two versions of a page are chosen, to compare them.
VERSIONS_FORM = (
    "form:is([action$='/diff'], [action$='/wdiff'], :has(input[type=hidden i][value=diff]))"
    ":has(input[type=radio i]):not(:has(textarea))"
)
LIST_OF_VERSIONS = "a list of a page's versions"
EDITING = r"/edit/?$|\?(?:action|do)=edit$"  # what the address of a page's edit form adds to it
SOFTWARE = frozenset(view.software for view in VIEWS if view.software)
FEED_TYPES = ("application/rss+xml", "application/atom+xml", "application/feed+json")
# Looked for in a feed's URL and head: its items are a wiki's or a repository's changes.
HISTORY_FEEDS = r"<generator[^<>]*>(?:MediaWiki|gitweb)|/lib/exe/css\.php|/atom/[^ ]*\?h="
# Looked for in a log-in form's URL, or in the text of a link to it.
LOG_IN = (
    r"(?<![a-z])(?:user|wp-)?(?:log|sign)[-_ ]?(?:in|on)(?![a-z])|/sessions?/new"
    r"|/oauth2?/.*authorize"
    r"|anmeld|einloggen|connexion|se connecter|inloggen|iniciar[-_ ]sesi|acceder|accedi|entrar"
    r"|logga[-_ ]in|zaloguj|войти|вход|ログイン|登录|登入|로그인"
)
# A page's whole title or heading, where it asks who is there.
LOG_IN_HEADINGS = (
    r"(?:please )?(?:log|sign)[- ]?(?:in|on)(?: to .{1,40})?|single sign-on|anmelden|einloggen"
    r"|connexion|se connecter|inloggen|iniciar sesión|accedi|entrar|logga in|zaloguj się|войти"
    r"|вход|ログイン|サインイン|登录|登入|로그인"
)
# The same, where it names no cause. Such a page may as well go on to say "not found".
ERROR_HEADINGS = (
    r"(?:runtime|server|application) error|an (?:unexpected )?error (?:has )?occurred"
    r"|something went wrong|\berror\b"
)
# The same, where it says that the page is withheld or that the site is out of order.
REFUSAL_HEADINGS = (
    r"(?:log[- ]?in|sign[- ]?in|authentication|authori[sz]ation) required|unauthori[sz]ed"
    r"|(?:access|permission) denied|(?:your )?session (?:has )?(?:expired|timed out)"
    r"|too many requests|service (?:temporarily )?unavailable|bad gateway|internal server error"
    r"|(?:(?:web)?site (?:is )?)?(?:down for|under|undergoing) (?:scheduled )?maintenance"
    rf"|(?:scheduled|planned) maintenance|{ERROR_HEADINGS}"
    r"|maintenance mode|error establishing a database connection|database error"
    r"|(?:this )?account (?:has been )?suspended|anmeldung erforderlich|zugriff verweigert"
    r"|sitzung abgelaufen|wartungsmodus|connexion (?:nécessaire|requise)|accès (?:refusé|interdit)"
    r"|site en maintenance|acceso denegado|sitio en mantenimiento|accesso negato|acesso negado"
    r"|toegang geweigerd|доступ запрещ[её]н|требуется авторизация|ログインが必要です|メンテナンス中"
    r"|需要登录|拒绝访问"
)

# CSS by which software marks its own refusal, where that has no form.
REFUSALS = ".permissions-errors, .mw-special-Badtitle #mw-content-text a[href*=':']"
SINGLE_SIGN_ON = r"oauth|openid|oidc|saml|\bsso\b|/auth/"  # looked for in a link's target
# Looked for in the source of a page. Ordinary pages load none of these alone.
FIREWALLS = (
    r"/cdn-cgi/challenge-platform/\w+/\w+/orchestrate/|_cf_chl_opt|cf-browser-verification"
    r"|captcha-delivery\.com|awswaf\.com/[^\"']*challenge|gokuProps"
    r"|_Incapsula_Resource\?(?:[^S]|S[^W]|SW[^J])|id=[\"']px-captcha"
    r"|anubis_challenge|/\.within\.website/"
    r"|sucuri_cloudproxy_js|/\.well-known/(?:sgcaptcha|ddos-guard)|check\.ddos-guard\.net"
    r"|errors\.edgesuite\.net|errors&#46;edgesuite|sec-if-cpt-container|/_fs-ch-|vercel/security"
    r"|perfdrive\.com|wsidchk|/TSPD/\w+\?type=|queue-it\.net/\?"
)
# Firewalls set these only on an answer that they give in the site's place.
FIREWALL_HEADERS = frozenset(
    (b"X-Amzn-Waf-Action", b"Cf-Mitigated", b"X-Vercel-Mitigated", b"Sg-Captcha")
)
CAPTCHAS = r"g-recaptcha|h-captcha|cf-turnstile|altcha-widget|frc-captcha"  # in a class or a tag
# These three are looked for only in a short page that has no menu.
CHECKING = (
    r"\b(?:check|verif|v[ée]rifi|confirm|prov[ei]|mak\w+ sure|protect|detect|(?:über)?prüf|comprob)"
    r"[^.!?]{0,60}\b(?:(?:ro)?bots?|human\w?|humain|mensch|automated|your browser|site connection"
    r"|your connection|ihr\w* browser|votre navigateur)\b|\b(?:not|are you) a (?:ro)?bot\b"
    r"|\bbot (?:check|protection|detection)|unusual traffic|the requested url was rejected"
    r"|enable javascript and cookies"
)
AGE_QUESTIONS = (
    r"\b(?:you|sie|du|vous|tu|eres|tienes|sei|hai)\b[^.!?]{0,30}\b(?:1[689]|2[01])\b(?!%|[.,:]\d)"
    r"|\b(?:legal (?:drinking )?|your |of )age\b|\bage (?:verification|check|gate)|old enough"
    r"|date of birth|volljährig|majeur|mayor de edad|maggiorenne"
)
CONSENT_HEADINGS = r"before you continue|consent|cookie|privacy (?:choices|settings)|your privacy"

# Traps and missing pages.

# Looked for in the path and query: URLs with many parameters, which still name one file each.
NO_FILTERS = _GITWEB + "(?:blob|tree);"
# Looked for in the path and query.
DATES = (
    r"(?<!\d)(?:1[89]|2\d)\d\d(?:[-/]\d\d?(?:[-/]\d\d?)?|-?W\d\d?)/?(?:$|[?&;])"
    r"|[?&;][\w-]*(?:date|year|month|week|day|jahr|monat)=[\d-]|(?:[ck]alend[ae]r|agenda).*\d"
)
DATE_WORDS = (
    "january february march april may june july august september october november december "
    "jan feb mar apr jun jul aug sep oct nov dec "
    "monday tuesday wednesday thursday friday saturday sunday mon tue wed thu fri sat sun"
)
# Looked for in a page's title and headings, or in all the text of a brief one. Lower case.
NOT_FOUND = (
    r"\b404\b|not found|(?:not|n.t|cannot) (?:be found|find|exist)|no longer exists|no such page"
    r"|nothing (?:found|here)|nicht gefunden|existiert nicht|introuvable|non trouv|n.existe pas"
    r"|no encontrad|no existe|non trovat|não encontrad|niet gevonden|hittades inte|ikke fun[dn]et"
    r"|nie znaleziono|nenalezen|bulunamad|не найден|не знайден|見つかりません|未找到|找不到|不存在"
    r"|찾을 수 없"
)
