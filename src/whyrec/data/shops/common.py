"""What columns are usually called, whoever wrote the file. In each list the best name is first."""

from collections.abc import Mapping

from whyrec.data.values.statuses import QUANTITY_NAMES
from whyrec.data.words import split_names


def _numbered(nouns: str) -> list[str]:
    return [f"{n}_{word}" for n in nouns.split() for word in ("no", "nr", "num", "number", "code")]


ITEM_TITLES = split_names(
    "product_name product_title item_name item_title lineitem_name lineitem_title produktname "
    "artikelname artikelbezeichnung nom_du_produit nombre_del_producto productnaam nome_do_produto"
)

# The ways to name a product. The number 45 may be one product's id and another's SKU.
ITEM_IDS: Mapping[str, tuple[str, ...]] = {
    "id": (
        *split_names(
            "item item_id product_id parent_asin asin movie_id game_id app_id article_id iid "
            "business_id book_id comment_post_ID lineitem_product_id"
        ),
        *_numbered("article product item"),
        *split_names(
            "stock_code artikelnummer artikel_nr produkt_id produktnummer id_produit id_producto "
            "id_produto productnummer"
        ),
    ),
    "sku": split_names("sku product_sku lineitem_sku variant_sku item_sku référence referencia"),
    "variant": split_names("variant_id variation_id lineitem_variant_id lineitem_variation_id"),
    "handle": split_names("handle product_handle url_handle slug product_slug url_key"),
    "barcode": split_names("isbn gtin ean upc barcode variant_barcode"),
    "word": split_names("product movie book game artikel produkt produit article producto produto"),
    "title": ITEM_TITLES,
}

# A person's name is their id only where the file has nothing better.
USER_NAMES = split_names(
    "customer reviewer username buyer shopper user_name customer_name reviewer_name consumer_name "
    "review_username user_nickname nickname display_name reviewer_display_name kunde client "
    "cliente klant author comment_author"
)
# These headers hold stars or a review in a table of reviews, but not in a table of orders.
UNCLEAR_NAMES = split_names(
    "score note nota liked content comment comments feedback customer_comment subject kommentar "
    "commentaire comentario opmerking"
)

NAMES: Mapping[str, tuple[str, ...]] = {
    "user": (
        *split_names(
            "user user_id customer_id reviewer_id uid member_id author_id buyer_id shopper_id "
            "client_id account_id steam_id consumer_id review_user_id customer_user user_email "
            "customer_email email_address billing_email reviewer_email email comment_author_email "
            "consumer_email review_user_email author_email buyer_email"
        ),
        *_numbered("customer client member user reviewer"),
        *split_names(
            "kundennummer kunden_nr kunden_id id_client id_cliente klantnummer klant_id courriel "
            "correo visitor_id anonymous_id user_pseudo_id distinct_id"
        ),
        *USER_NAMES,
    ),
    "item": tuple(name for names in ITEM_IDS.values() for name in names),
    "rating": split_names(
        "rating stars star_rating review_rating user_rating overall review_score review_stars "
        "score ratings stars_given voted_up recommended is_recommended thumbs thumbs_up thumb "
        "liked sterne bewertung étoiles note estrellas puntuación valoración sterren estrelas nota"
    ),
    "time": split_names(
        "time timestamp date datetime created_at review_date unixReviewTime date_added "
        "review_creation_date review_created_utc submission_time comment_date_gmt comment_date "
        "reviewTime date_created_gmt created date_created created_on reviewed_at posted_at "
        "submitted_at published_at order_date ordered_at purchase_date purchased_at invoice_date "
        "submitted event_time event_timestamp event_date occurred_at viewed_at clicked_at "
        "transaction_date order_time paid_at ts datum bestelldatum fecha data"
    ),
    "title": split_names(
        "title review_title summary review_headline headline heading subject titel überschrift "
        "titre título"
    ),
    "text": split_names(
        "text review_text review_body body review_content comment_content review content comment "
        "comments feedback reviews customer_review customer_comment bewertungstext rezension "
        "kommentar avis texte commentaire reseña texto comentario tekst recensie opmerking "
        "bewertung"
    ),
    "order": (
        *split_names("order order_id invoice_id invoice transaction_id basket_id receipt_id"),
        *_numbered("order invoice receipt transaction"),
        *split_names(
            "order_name increment_id bestellnummer bestellung rechnungsnummer commande "
            "numéro_de_commande pedido número_de_pedido bestelnummer ordernummer"
        ),
    ),
    "quantity": QUANTITY_NAMES,
    "price": split_names(
        "unit_price price lineitem_price item_price product_price einzelpreis preis prix_unitaire "
        "prix precio_unitario precio prijs preço"
    ),
    "id": split_names("event_id message_id line_id lineitem_id order_item_id order_line_id id"),
    "session": split_names("session_id session user_session visit_id cart_id"),
    "item_title": ITEM_TITLES,
    "best_rating": split_names("rating_range max_rating best_rating"),
}
# In a table of events these are the product's title, if its values bear that out.
PERHAPS_ITEM_TITLES = split_names(
    "description title bezeichnung désignation descripción omschrijving"
)
# Ambiguous headers, which hold either the review's text or the shop's reply to it.
PERHAPS_TEXT = r"(comments?|text|body|content|feedback|opinion|message|review)$"

# An items table's own columns.
GROUP_NAMES = split_names("item_group_id product_group_id style_id")
CATALOGUE_NAMES: Mapping[str, tuple[str, ...]] = {
    "item": (*NAMES["item"], "id"),
    "parent": (
        *split_names(
            "parent parent_id parent_sku parent_item parent_item_id parent_product parent_asin "
            "parent_product_id parent_handle variant_of master_id master_sku master_product_id "
            "übergeordnetes_produkt vaterartikel hauptartikel produit_parent producto_padre "
            "hoofdproduct produto_pai"
        ),
        *GROUP_NAMES,
    ),
    "title": (
        "title",
        "name",
        *ITEM_TITLES,
        *split_names(
            "movie_title book_title app_name post_title titel bezeichnung titre nom título nombre "
            "naam nome"
        ),
    ),
    "description": split_names(
        "description body_html product_description short_description beschreibung descripción "
        "beschrijving omschrijving descrição"
    ),
    "url": split_names("url product_url link product_link permalink page_url lien enlace"),
    "image": split_names(
        "image image_url image_link image_src product_image product_image_url main_image "
        "featured_image images im_url img img_url picture photo thumbnail bild imagen afbeelding "
        "imagem"
    ),
}
GRAPH_NAMES: Mapping[str, list[str]] = {
    "head": ["head", "head_id", "subject", "source", "h"],
    "relation": ["relation", "relation_id", "predicate", "r"],
    "tail": ["tail", "tail_id", "object", "target", "t"],
}
ENTITY_NAMES: Mapping[str, list[str]] = {
    "entity": ["entity", "entity_id", "id", "node"],
    "name": ["name", "entity_name", "label", "title"],
}
LINK_NAMES: Mapping[str, list[str]] = {"item": ["item_id"], "entity": ["entity_id"]}
