"""Whether each row of an items table is published and in stock. An unknown value means no."""

from collections.abc import Callable, Iterator
from datetime import date

import polars as pl

from whyrec.data.messages import counted, shown, warn
from whyrec.data.table import RawTable, header_key
from whyrec.data.values.cells import as_text, only
from whyrec.data.values.numbers import quantities
from whyrec.data.values.statuses import columns_named, header_keys, is_set, read_labels
from whyrec.data.words import NO, YES, phrase_set
from whyrec.errors import InputError

_STATUS = header_keys(
    "status product_status item_status listing_status post_status publish_status variant_status "
    "publication_status lifecycle lifecycle_status published is_published active is_active enabled "
    "is_enabled published_on_online_store product_online online is_online live is_live listed "
    "is_listed aktiv veröffentlicht statut actif publié activo publicado actief gepubliceerd ativo"
)
# These headers are ambiguous: they can also hold a place, or whether the product is used.
_PERHAPS_STATUS = header_keys("state estado état")
_VISIBILITY = header_keys(
    "visibility visible is_visible visibility_in_catalog catalog_visibility product_visible "
    "sichtbar sichtbarkeit sichtbarkeit_im_katalog visibilité visibilidad zichtbaar zichtbaarheid "
    "visível visibilidade"
)
_WITHDRAWN = header_keys(
    "hidden is_hidden draft is_draft archived is_archived archived_at deleted is_deleted "
    "deleted_at discontinued is_discontinued discontinued_at disabled is_disabled inactive "
    "unpublished private is_private retired"
)
_PUBLISHED_FROM = header_keys("published_at publish_at publish_date available_from launch_date")
_AVAILABLE = header_keys(
    "available is_available availability variant_available available_for_sale for_sale sellable "
    "is_sellable purchasable in_stock is_in_stock stock_status inventory_status verfügbar "
    "verfügbarkeit lieferbar vorrätig auf_lager disponible disponibilité en_stock disponibilidad "
    "beschikbaar beschikbaarheid op_voorraad leverbaar disponível disponibilidade em_estoque"
)
_SOLD_OUT = header_keys("sold_out is_sold_out out_of_stock is_out_of_stock unavailable ausverkauft")
_STOCK = header_keys(
    "stock stock_quantity stock_qty stock_level stock_count stock_on_hand current_stock inventory "
    "inventory_quantity inventory_qty inventory_count inventory_level variant_inventory_qty qty "
    "variant_inventory_quantity variant_stock quantity quantity_available available_quantity "
    "qty_available available_qty quantity_in_stock qty_in_stock units_in_stock on_hand "
    "quantity_on_hand qty_on_hand bestand lagerbestand quantité existencias inventario voorraad "
    "estoque"
)
_BACKORDERS = header_keys(
    "backorders backorders_allowed allow_backorders allow_backorder variant_inventory_policy "
    "inventory_policy continue_selling_when_out_of_stock"
)
_TRACKED = header_keys("track_inventory manage_stock")

AVAILABILITY_COLUMNS = frozenset().union(
    _STATUS, _VISIBILITY, _WITHDRAWN, _AVAILABLE, _SOLD_OUT, _STOCK, _BACKORDERS, _TRACKED
)

_TO_ORDER = phrase_set("backorder onbackorder on_backorder back_order preorder pre_order")
_ON = (
    YES
    | _TO_ORDER
    | phrase_set(
        "active published publish enabled live online public visible listed approved released new "
        "current catalog catalog_search both everywhere available instock in_stock low_stock "
        "limited limited_availability limited_stock on_sale for_sale sale clearance made_to_order "
        "aktiv veröffentlicht sichtbar verfügbar lieferbar sofort_lieferbar auf_lager vorrätig "
        "actif publié en_ligne en_stock disponible activo publicado actief gepubliceerd zichtbaar "
        "beschikbaar leverbaar op_voorraad ativo disponível em_estoque visível"
    )
)
_OFF = NO | phrase_set(
    "-1 draft archived inactive disabled unpublished unlisted hidden private pending future "
    "scheduled trash deleted discontinued retired offline search "
    "not_visible not_visible_individually "
    "unavailable not_available outofstock out_of_stock sold_out soldout coming_soon entwurf "
    "inaktiv archiviert versteckt ausverkauft nicht_lieferbar nicht_verfügbar brouillon inactif "
    "archivé épuisé rupture_de_stock indisponible borrador inactivo archivado agotado oculto "
    "concept inactief gearchiveerd verborgen uitverkocht rascunho inativo arquivado esgotado "
    "indisponível"
)
_SURELY_STATUS = (_ON | _OFF) - YES - NO - phrase_set("new")
_SELLS_ON = YES | phrase_set("2 notify continue")


def read_availability(table: RawTable) -> pl.DataFrame:
    """`published`, `visible`, `available` and `stocked` for each row. Null means nothing is said.

    `visible` and `stocked` stand apart because a variant is hidden behind its product, and a
    product with variants has no stock of its own.
    """
    frame = table.frame
    published = list(_says_yes(table, _STATUS | _PERHAPS_STATUS, _by_date))
    published += [~is_set(cells) for cells in columns_named(frame, _WITHDRAWN)]
    published += map(_has_come, columns_named(frame, _PUBLISHED_FROM))
    available = [
        *_says_yes(table, _AVAILABLE, _by_count),
        *(~is_set(c) for c in columns_named(frame, _SOLD_OUT)),
    ]

    sells_on = pl.repeat(False, frame.height, eager=True)
    for keys, words in ((_BACKORDERS, _SELLS_ON), (_TRACKED, NO), (_AVAILABLE, _TO_ORDER)):
        for cells in columns_named(frame, keys):
            sells_on |= read_labels(cells, str).is_in(words).fill_null(False)
    stocked = [each | sells_on for each in _says_yes(table, _STOCK, _by_count)]

    columns = {
        "published": published,
        "visible": list(_says_yes(table, _VISIBILITY, _by_date)),
        "available": available,
        "stocked": stocked,
    }
    nothing = pl.repeat(None, frame.height, dtype=pl.Boolean, eager=True)
    return pl.select(pl.min_horizontal(nothing, *said).alias(n) for n, said in columns.items())


def _says_yes(
    table: RawTable, keys: frozenset[str], otherwise: Callable[[pl.Series], pl.Series]
) -> Iterator[pl.Series]:
    """Each such column's verdicts. `otherwise` reads the cells that hold no known word."""
    for cells in columns_named(table.frame, keys):
        words = read_labels(cells, str)
        known = only(words.is_in(_ON), words.is_in(_ON | _OFF))
        if header_key(cells.name) in _PERHAPS_STATUS and not words.is_in(_SURELY_STATUS).any():
            continue
        verdicts = known.fill_null(otherwise(as_text(cells)))
        unknown = verdicts.is_null() & words.is_not_null()
        if unknown.any():
            if header_key(cells.name) in _STOCK and not verdicts.count():
                continue  # A "quantity" of "500 g" is no stock.
            _distrust(table, cells, unknown, knows_others=bool(verdicts.count()))
        yield verdicts.fill_null(only(~unknown, unknown))


def _by_count(cells: pl.Series) -> pl.Series:
    # WooCommerce writes "parent" for a variation that shares its product's stock.
    counts = cells.str.replace("(?i)^(parent|unlimited|not tracked)$", "1").str.strip_chars("'>+")
    return quantities(counts)[0] > 0


def _by_date(cells: pl.Series) -> pl.Series:
    """A bookshop's "published" column holds a year or a date."""
    has_year = cells.str.contains(r"\b[12][0-9]{3}\b")
    return only(_has_come(cells).fill_null(True), has_year)


def _has_come(cells: pl.Series) -> pl.Series:
    days = as_text(cells).str.head(10).str.to_date("%F", strict=False)
    return days <= date.today()


def _distrust(table: RawTable, cells: pl.Series, unknown: pl.Series, *, knows_others: bool) -> None:
    first = f"{table.place(unknown, cells.name)}: {shown(cells.filter(unknown)[0])}"
    fault = f"{first} does not say whether the item is on sale"
    advice = "Write yes or no there, or ignore all such columns with --column available=."
    if not knows_others:
        raise InputError(f"{fault}, nor does any other value. {advice}")
    warn(f"{fault}. Took {counted(int(unknown.sum()), 'such row')} off sale. {advice}")
