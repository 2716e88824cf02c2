"""The attributes that are known to be fit for shoppers, in the six languages that are read."""

import re

from whyrec.data.words import phrase_set, plain_words, split_names

# Best first. Each is what a shopper pays, and never what the shop paid.
PRICE_NAMES = split_names(
    "price variant_price current_price selling_price sale_price regular_price retail_price "
    "product_price item_price list_price preis verkaufspreis prix prix_de_vente prix_ttc precio "
    "precio_de_venta pvp prijs verkoopprijs preço preço_de_venda"
)

# A product has several values of these when its variants differ in them, even if they are numbers.
CHOICES = phrase_set(
    "size shoe_size größe groesse taille pointure talla tamaño maat tamanho colour color farbe "
    "couleur kleur cor"
)

_PUBLIC = (
    CHOICES
    | phrase_set(" ".join(PRICE_NAMES))
    | phrase_set(
        # English
        "brand manufacturer maker make designer category categories subcategory subcategories "
        "department collection type kind class genre tag keyword theme topic style series edition "
        "format platform material fabric pattern finish shape fit cut gender age age_group "
        "age_range age_rating content_rating audience season occasion activity sport room flavour "
        "flavor scent fragrance ingredient allergen diet roast grape vintage cuisine skin_type "
        "hair_type feature spec specification condition weight length width height depth diameter "
        "dimension volume capacity power wattage voltage storage memory screen_size waterproof "
        "organic vegan shade author artist director actor cast publisher developer studio "
        "language binding year release_year release_date publication_year country_of_origin rrp "
        "msrp price_range "
        # German
        "marke hersteller kategorie kategorien unterkategorie produktkategorie produkttyp typ art "
        "produktart kollektion schlagwort schlagwörter schlagworte farben größen stoff muster stil "
        "geschlecht saison geschmack gewicht länge breite höhe volumen autor verlag sprache jahr "
        "uvp "
        # French
        "marque fabricant catégorie sous_catégorie rayon étiquette mot_clé mots_clés matière "
        "matériau motif sexe saveur parfum poids longueur largeur hauteur auteur éditeur langue "
        "année "
        # Spanish and Portuguese
        "marca fabricante categoría subcategoría tipo colección coleção etiqueta colores cores "
        "materiales materiais tejido tecido estilo género temporada sabor peso longitud "
        "comprimento ancho largura altura capacidad capacidade editorial editora idioma año "
        # Dutch
        "merk merken fabrikant categorie categorieën subcategorie soort collectie trefwoorden "
        "kleuren maten materiaal stijl geslacht seizoen smaak lengte breedte hoogte inhoud "
        "uitgever taal jaar"
    )
)
# Words around a name that do not change what it is, as in "Product category 2" or "Weight (kg)".
_BEFORE = re.compile(r"^((product|item|variant|main|primary|secondary|sub|top|parent|available) )+")
_AFTER = re.compile(
    r"( (name|names|path|list|level|l?\d+|en|de|fr|es|nl|pt|eur|usd|gbp|brl|chf|g|kg|lb|lbs|oz|mm|"
    r"cm|in|ml|l|du produit|de produit|del producto|de producto|do produto|de produto)|\d)+$"
)


def bare_name(header: str) -> str:
    """A header in plain words, without those that only qualify it."""
    return _AFTER.sub("", _BEFORE.sub("", plain_words(header)))


def is_public(name: str) -> bool:
    """Whether an attribute of this name may be shown without the shop asking for it."""
    bare = bare_name(name)
    # A second price or a price list is as likely to be for the trade.
    if re.search(r"(price|preis|prix|precio|prijs|preco) ?(\d|list|level)", plain_words(name)):
        return False
    joined = bare.replace(" ", "")
    return any(word in _JOINED for word in (joined, joined.removesuffix("s")))


_JOINED = frozenset(
    prefix + phrase.replace(" ", "") for phrase in _PUBLIC for prefix in ("", "product")
)
