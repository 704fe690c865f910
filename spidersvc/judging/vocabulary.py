"""The words by which commands.py tells a link that gives an order from one that names a page."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Verbs that hardly ever name a page. With `un`, `re` or `de` in front, they are verbs too.
ORDERS = _words("""
    abandon abort accept ack acknowledge activate add allow approve assign attach ban buy cancel
    clean cleanup clear clone close confirm convert create decline decrease decrement del delete
    demote deny deploy destroy detach disable discard disconnect dismiss dispatch downgrade
    downvote drop duplicate edit eject empty enable enrol enroll enqueue erase escalate execute
    expire expunge flush force forget generate give hide ignore impersonate increase increment
    install invalidate invite join kick kill launch make merge migrate move mute nuke pause pay
    pin promote provision prune publish purge reboot rebuild redeem refresh reindex reject
    remind remove rename renew reopen replace requeue reserve reset resolve restart restore
    resume retire retry revert revoke rm rollback rotate run save send set shutdown snooze stop
    submit subscribe suspend switch sync take terminate toggle trigger truncate turn undo unlink
    unlock unwatch unfollow unlike unflag unstar unarchive unblock unshare untrash upvote verify
    void wipe withdraw löschen loeschen entfernen leeren schließen schliessen abbrechen ablehnen
    annehmen bestätigen freigeben sperren senden kündigen zurücksetzen bearbeiten übernehmen
    erledigt supprimer effacer annuler fermer vider valider refuser accepter approuver
    désactiver activer envoyer retirer modifier archiver eliminar borrar cancelar cerrar vaciar
    aprobar rechazar activar desactivar enviar quitar editar excluir remover apagar elimina
    cancella annulla chiudi rimuovi verwijder verwijderen annuleren sluiten radera slet slett
    poista usuń usun anuluj smazat удалить отменить закрыть
    削除 删除 刪除 取消 삭제
""")
# These may also name a page, as "Archive" and "Release notes" do.
MAYBE_ORDERS = _words("""
    apply archive backup block book bookmark bump cash change charge check checkin checkout
    claim complete connect copy credit deliver done end favorite favourite finish fire fix flag
    follow forward freeze grant hold import leave like lock log mark order pass place post
    process push raise rate refund register release report request return rsvp scan share ship
    sign skip spam star start transfer trash update upgrade use vote watch
""")
# What a link says that only shows something.
READING = _words("""
    about all back browse compare continue detail diff display download find first full get go
    home index inspect last latest list look more newer next older open prev preview previous
    print read search see show view visit anzeigen ansehen weiter mehr voir afficher lire ver
""")
# The parts that a record often has. Plurals and the usual endings of nouns need no entry.
PARTS = _words("""
    abstract account admin agenda album analysis api article asset audio audit avatar background
    bio blog board body brief budget calendar card case catalog catalogue category changelog
    chapter chart chat child children client code company config contact content contract course
    cover csv customer cv dashboard data day default department desc directory doc docx draft
    email entry event faq feed feedback file finance folder form forum gantt general graph grid
    group guide help html image inbox info intro invoice issue item job journal json kanban
    lesson letter log logo mail main manual map media member memo menu message meta metadata
    module month network news newsletter note notice office org original outline owner page
    paper parent part pdf people person photo picture plan policy portfolio price product
    profile program programme project quiz raw readme receipt record reference report research
    result review rota roster rss schedule scope sheet site slide source spec staff story
    structure supplier syllabus table task team template text thread thumbnail ticket time toc
    topic transcript tree txt usage user version video week wiki work workflow xlsx xml year
""")
# Looked for at the end of a word.
NOUN_ENDINGS = (
    r"\w\w(?:[^s]s|ness|gress|dress|[st]ion|ment|ity|[ae]nce|ship|[ao]ry|logy|phy|ing|ung|ungen"
    r"|view|book|board|map|log|line|list|sheet|base|page|room|space)$"
)
VERB_ENDINGS = r"\w{3}(?:ize|ify|ieren)$"
# Below these, a verb starts the title of an article.
ARTICLES = _words(
    "news blog blogs article articles story stories policy policies howto support advice tips"
)
# Looked for in a link's classes, attributes and icon.
ALARMING = r"danger|destructive|delete|destroy|remove|trash|confirm|log-?out|sign-?out"
BUTTON = r"\b(?:btn|button)"
SYMBOLS = frozenset("×✕✖✗✘❌✓✔✅☑🗑🚫⛔👍👎★☆♥❤↑↓▲▼⟳↻+−xX")
# A parameter that names what is to be done, and one that names a record's state.
ORDER_PARAMETERS = r"action\d?|act|do|cmd|command|op|operation|task|func|_method"
STATE_PARAMETERS = (
    r"(?:new_?)?(?:status|state|role|priority|owner|qty|quantity)|(?:is_?)?(?:active|admin|done"
    r"|enabled|disabled|read|seen|paid|hidden|visible|published|approved|locked|closed|archived)"
)
# Looked for in the path and query.
SESSION_END = r"(?:session|auth|login)[-_/.]?(?:time[-_]?d?[-_]?out|expired?|end)\b|/timeout\b"
