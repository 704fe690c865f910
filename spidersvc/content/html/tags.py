"""What each HTML element does to the text around it, with the browser's own styling alone."""


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


# These end a phrase where they start and where they end.
BLOCKS = _names(
    "address article aside blockquote button center dd details dialog dir div dl dt fieldset "
    "figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup legend li listing main marquee "
    "menu nav ol optgroup option p plaintext pre search section select summary table "
    "textarea ul xmp"
)
# No text can follow these before the next one starts or their table ends.
CELLS = _names("caption td th")
# These end a phrase and show no text of their own.
BOXES = _names("embed hr img input")
# What is written inside these is not shown.
UNSEEN = _names("datalist noembed noframes rp script style template title")
REPLACED = _names("audio iframe meter object progress video")
VOID = _names(
    "area base basefont bgsound br col embed frame hr image img input keygen link meta param "
    "source track wbr"
)
# In SVG and MathML, only these show text.
FOREIGN_TEXT = _names("text foreignobject mi mn mo ms mtext")
FOREIGN_UNSEEN = _names("title desc metadata script style annotation annotation-xml mphantom")
SHADOW_HOSTS = _names(
    "article aside blockquote body div footer h1 h2 h3 h4 h5 h6 header main nav p section span"
)
LINKS = _names("a area frame iframe")
# These may be a region of the page, such as its menu.
REGIONS = _names("article aside button div footer h1 h2 h3 h4 h5 h6 header main nav ol section ul")
# These may offer something other than text.
THINGS = _names("audio canvas embed form frame iframe image img input object source svg video")
