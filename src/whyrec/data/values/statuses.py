"""What status columns say: whether a review is published, and what kind of event a row is.

A value is trusted only if it is known. Words are listed in English, German, French, Spanish, Dutch
and Portuguese.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

import polars as pl

from whyrec.data.table import header_key
from whyrec.data.values.cells import as_text, is_given, map_distinct, only
from whyrec.data.values.numbers import finite, quantities
from whyrec.data.words import NO, YES, phrase_set, plain_words, split_names


def header_keys(names: str) -> frozenset[str]:
    return frozenset(map(header_key, names.split()))


_PUBLISHED = YES | phrase_set(
    "published publish approved approve accepted ok live active public visible enabled displayed "
    "shown online posted featured auto_approved auto_published veröffentlicht freigegeben "
    "genehmigt freigeschaltet aktiv sichtbar publié publiée approuvé approuvée validé validée "
    "publicado publicada aprobado aprobada activo gepubliceerd goedgekeurd actief aprovado "
    "aprovada ativo"
)
_PENDING = phrase_set(
    "pending hold on_hold held not_yet new draft submitted queued waiting unmoderated unapproved "
    "awaiting awaiting_moderation awaiting_approval awaiting_review pending_review in_review "
    "pending_approval pending_moderation under_review in_moderation needs_review flagged reported "
    "escalated ausstehend wartend offen entwurf en_attente brouillon pendiente borrador "
    "in_afwachting concept pendente rascunho"
)
_REJECTED = NO | phrase_set(
    "rejected spam unpublished not_published not_approved disapproved declined denied blocked "
    "hidden private trash trashed post_trashed deleted removed archived inactive disabled banned "
    "abgelehnt gesperrt gelöscht refusé refusée rejeté rejetée rechazado rechazada oculto "
    "afgewezen afgekeurd verborgen rejeitado rejeitada reprovado"
)
_MODERATION = header_keys(
    "status status_id review_status review_state moderation moderation_status moderation_state "
    "approval approval_status approval_state publish_status publication_status published_status "
    "comment_status curated comment_approved approved is_approved published is_published visible "
    "is_visible visibility public is_public active is_active is_live freigabe freigegeben "
    "veröffentlicht statut publié approuvé publicado aprobado goedgekeurd gepubliceerd aprovado"
)
# These headers are ambiguous: they can also hold a part of an address.
_STATE = header_keys("state estado état")
_HOLDING_FLAGS = header_keys(
    "spam is_spam hidden is_hidden deleted is_deleted deleted_at removed is_removed removed_at "
    "rejected is_rejected rejected_at archived is_archived private is_private blocked is_blocked "
    "unpublished pending is_pending draft is_draft flagged is_flagged is_reply is_response "
    "is_internal comment_parent in_reply_to in_reply_to_id reply_to reply_to_id parent_review_id "
    "parent_comment_id"
)
_ROW_TYPE = header_keys(
    "type kind comment_type review_type record_type entry_type content_type author_type "
    "author_role user_type reviewer_type role"
)
# The whole value must fit, since "type" can also be the product's type, such as "sticky note".
_NO_REVIEW = (
    r"^((shop|store|site|merchant|seller|owner|admin|staff|company|official|review|customer|order|"
    r"internal|private|public) )*(reply|response|answer|question|note|internal|pingback|trackback|"
    r"admin|administrator|merchant|seller|shop|store|site|staff|moderator|manager|antwort|reponse|"
    r"respuesta|antwoord|resposta)$|^(site|shop|store|service) (review|owner)$"
)
_PARENT = header_keys("parent parent_id")
_STARS = header_keys("rating")

_KINDS = {
    "purchase": phrase_set(
        "purchase purchased buy bought order ordered sale sold transaction paid conversion "
        "checkout_completed checkout_complete order_completed completed_order order_placed "
        "placed_order ordered_product product_purchased purchase_complete line_item product "
        "kauf bestellung achat commande compra pedido aankoop bestelling"
    ),
    "cart": phrase_set(
        "cart basket add_to_cart addtocart add_cart added_to_cart cart_add add_to_basket "
        "add_to_bag product_added product_added_to_cart begin_checkout checkout_started "
        "started_checkout warenkorb panier carrito winkelwagen carrinho"
    ),
    "view": phrase_set(
        "view viewed pageview page_view page_viewed pv product_view product_viewed viewed_product "
        "view_product view_item item_view view_content detail detail_view detail_page_view visit "
        "ansicht aufruf vue vista visita weergave visualização"
    ),
    "click": phrase_set(
        "click clicked product_click product_clicked item_click select_item select_content klick "
        "clic klik clique"
    ),
    "cancelled": phrase_set(
        "refund refunded return returned cancel cancelled canceled cancellation chargeback "
        "order_refunded order_cancelled order_canceled refunded_order cancelled_order credit_note "
        "storno retoure retour remboursement devolución reembolso devolução"
    ),
}
EVENT_COLUMNS = header_keys(
    "event event_type event_name event_kind behavior behaviour behavior_type interaction_type "
    "action_type activity_type ereignis événement evento"
)
# These headers name the kind of event only if a value shows that they do.
PERHAPS_EVENT_COLUMNS = header_keys(
    "type kind action activity interaction transaction_type line_type order_item_type"
)
ORDER_STATUS_COLUMNS = header_keys(
    "status order_status order_state financial_status payment_status post_status bestellstatus "
    "zahlungsstatus statut estado_del_pedido"
)
_DELIVERY_STATUS = header_keys(
    "fulfillment_status fulfilment_status shipping_status delivery_status line_status item_status "
    "lineitem_fulfillment_status return_status refund_status"
)
ORDER_FLAGS = header_keys(
    "cancelled canceled is_cancelled is_canceled cancelled_at canceled_at cancel_reason storniert"
)
_LINE_FLAGS = header_keys(
    "refunded is_refunded refunded_at returned is_returned returned_at return_date refund_date"
)
QUANTITY_NAMES = split_names(
    "quantity qty lineitem_quantity product_quantity product_qty item_quantity quantity_ordered "
    "qty_ordered quantity_purchased units menge anzahl quantité cantidad aantal quantidade"
)
_UNDONE = re.compile(
    r"\b(cancel|refund|return|void|fail|declin|reject|denied|expired|abandon|draft|trash|delet|"
    r"fraud|charge ?back|charged back|revers|restock|storn|erstatt|ruckerstatt|retour|zuruck|"
    r"abgebrochen|fehlgeschlagen|annul|rembours|echou|anulad|reembols|devuelt|devol|fallid|"
    r"estornad|geannuleerd|terugbetaald|geretourneerd|mislukt)"
)
_NOT_WHOLLY = re.compile(r"\b(partial|partly|teil|parti?el|parcial|gedeeltelijk)|^(no|not|non) ")
_ORDERED = re.compile(
    r"\b((un)?paid|complete|(un)?fulfil|(un)?shipped|deliver|dispatch|sent|transit|process|pending|"
    r"hold|authori[sz]ed|confirm|placed|open|closed|new|succe|approved|accepted|invoiced|captured|"
    r"settled|received|awaiting|ready|packed|picked|purchase|ordered|created|active|done|ok\b|"
    r"bezahlt|versand|versend|geliefert|abgeschlossen|offen|bearbeitung|paye|expedi|livre|termine|"
    r"en cours|attente|pagad|pago|enviad|entreg|complet|pend|conclu|betaald|verzonden|geleverd|"
    r"afgerond|voltooid|behandeling)"
)

MODERATION_COLUMNS = _MODERATION | _STATE
REVIEW_STATUS_COLUMNS = MODERATION_COLUMNS | _HOLDING_FLAGS | _ROW_TYPE | _PARENT
EVENT_STATUS_COLUMNS = (
    EVENT_COLUMNS
    | PERHAPS_EVENT_COLUMNS
    | ORDER_STATUS_COLUMNS
    | _STATE
    | _DELIVERY_STATUS
    | ORDER_FLAGS
    | _LINE_FLAGS
)
STATUS_COLUMNS = REVIEW_STATUS_COLUMNS | EVENT_STATUS_COLUMNS | set(map(header_key, QUANTITY_NAMES))
"""The `header_key` of each column that this module reads."""


def review_statuses(frame: pl.DataFrame, *, blank_is_unknown: bool = False) -> pl.Series:
    """Each row's "published", "pending", "rejected" or "unknown", or null if it has no status.

    Replies and notes are "rejected". In a file, `blank_is_unknown` distrusts an empty cell in a
    column that marks other rows as published.
    """
    verdicts = []
    has_published = "published" in map(header_key, frame.columns)
    for cells in columns_named(frame, MODERATION_COLUMNS):
        said = read_labels(cells, _review_status)
        if _is_about_moderation(cells, said):
            if has_published and header_key(cells.name) == "curated":
                # Judge.me can publish a review that nobody has curated yet.
                said = only(said, said != "pending")
            elif blank_is_unknown and (said == "published").any():
                said = said.fill_null("unknown")
            verdicts.append(said)
    verdicts += [_where(is_set(c), "rejected") for c in columns_named(frame, _HOLDING_FLAGS)]
    verdicts += [_where(rows, "rejected") for rows in _replies(frame)]
    return _gravest(verdicts, ("rejected", "pending", "unknown", "published"), frame.height)


def _review_status(words: str) -> str:
    is_date = re.match(r"\d{4} \d\d? \d|\d\d? \d\d? \d{4}", words) and words[:4] != "0000"
    if words in _PUBLISHED or is_date:
        return "published"
    return "pending" if words in _PENDING else "rejected" if words in _REJECTED else "unknown"


def _is_about_moderation(cells: pl.Series, said: pl.Series) -> bool:
    if header_key(cells.name) in _STATE:
        # "OK" is also Oklahoma.
        return bool(((said != "unknown") & (as_text(cells).str.len_chars() > 2)).any())
    if (said != "unknown").any():
        return True
    # Reviews that were joined to their orders carry the order's status, or say that there was one.
    of_orders = r"(wc )?(paid|delivered|shipped|fulfilled|completed?)|(un|not )?verified( .*)?"
    return not read_labels(cells, str).str.contains(f"^({of_orders})$").any()


def _replies(frame: pl.DataFrame) -> Iterator[pl.Series]:
    stars = next(columns_named(frame, _STARS), None)
    unrated = None if stars is None else ~is_given(stars) | finite(as_text(stars)).eq_missing(0)
    for cells in columns_named(frame, _ROW_TYPE):
        words = read_labels(cells, str)
        yield words.str.contains(_NO_REVIEW)
        is_review = words.str.contains(r"\breview\b")
        if unrated is not None and (is_review.any() or header_key(cells.name) == "commenttype"):
            yield ~is_review & unrated
        elif is_review.any():
            yield ~is_review
    if unrated is not None:
        # A row with stars and a parent is a review of a variant.
        yield from (is_set(cells) & unrated for cells in columns_named(frame, _PARENT))


def event_kinds(frame: pl.DataFrame, default: str = "purchase") -> pl.Series:
    """Each row's "purchase", "cart", "view", "click", "cancelled" or "unknown"."""
    kinds = named_kinds(frame, default)
    flags = columns_named(frame, ORDER_FLAGS | _LINE_FLAGS)
    verdicts = [_where(is_set(cells), "cancelled") for cells in flags]
    for cells in columns_named(frame, ORDER_STATUS_COLUMNS | _STATE | _DELIVERY_STATUS):
        said = read_labels(cells, _order_status)
        decides = header_key(cells.name) in ORDER_STATUS_COLUMNS
        verdicts.append(said if decides else only(said, said == "cancelled"))
    for cells in columns_named(frame, map(header_key, QUANTITY_NAMES)):
        verdicts.append(_where(quantities(cells)[0] <= 0, "cancelled"))
    faults = _gravest(verdicts, ("cancelled", "unknown"), frame.height)
    return only(faults, kinds == "purchase").fill_null(kinds).alias("event")


def named_kinds(frame: pl.DataFrame, default: str = "purchase") -> pl.Series:
    """The kind that each row's event column names, whatever its status and quantity."""
    for names in (EVENT_COLUMNS, PERHAPS_EVENT_COLUMNS):
        for cells in columns_named(frame, names):
            kinds = read_labels(cells, event_kind)
            if names is EVENT_COLUMNS or not kinds.drop_nulls().eq("unknown").all():
                return kinds.fill_null(default)
    return pl.repeat(default, frame.height, dtype=pl.String, eager=True)


def event_kind(words: str) -> str:
    return next((kind for kind, names in _KINDS.items() if words in names), "unknown")


def _order_status(words: str) -> str:
    if _UNDONE.search(words):
        return "purchase" if _NOT_WHOLLY.search(words) else "cancelled"
    return "purchase" if _ORDERED.search(words) or words in YES else "unknown"


def columns_named(frame: pl.DataFrame, keys: Iterable[str]) -> Iterator[pl.Series]:
    wanted = frozenset(keys)
    return (cells for cells in frame if header_key(cells.name) in wanted)


def read_labels(cells: pl.Series, meaning: Callable[[str], str | None]) -> pl.Series:
    """The meaning of each cell's plain words, or null for an empty cell."""
    text = as_text(cells)
    distinct = text.unique()
    given = set(distinct.filter(is_given(distinct)))
    return map_distinct(
        text, lambda cell: meaning(plain_words(cell)) if cell in given else None, pl.String
    )


def is_set(cells: pl.Series) -> pl.Series:
    """Whether each cell holds a yes, a date, an id or anything else but a no."""
    text = as_text(cells)
    distinct = text.unique()
    given = distinct.filter(is_given(distinct))
    return text.is_in([cell for cell in given if plain_words(cell) not in NO]).fill_null(False)


def _where(rows: pl.Series, verdict: str) -> pl.Series:
    return pl.select(pl.when(rows).then(pl.lit(verdict))).to_series()


def _gravest(verdicts: Sequence[pl.Series], order: Sequence[str], rows: int) -> pl.Series:
    """For each row, the status that comes first in `order`, of those that its columns give."""
    if not verdicts:
        return pl.repeat(None, rows, dtype=pl.String, eager=True).alias("status")
    ranks = (pl.lit(each.cast(pl.Enum(order), strict=False).to_physical()) for each in verdicts)
    gravest = pl.select(pl.min_horizontal(ranks)).to_series()
    return pl.Series("status", order).gather(gravest)
