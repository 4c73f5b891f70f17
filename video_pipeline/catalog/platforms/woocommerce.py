"""WooCommerce's product export, whose headers follow the shop's language."""

import re

from video_pipeline.catalog.platforms.platform import Platform
from video_pipeline.catalog.row import Row

# English, French, German, Italian, Spanish, Dutch, Brazilian Portuguese, Swedish, Polish and Japanese.
# Some were reworded between releases.
_COLUMNS = {
    "platform_id": "ID",
    "row_type": "Type|Typ|Tipo|タイプ",
    "id": "SKU|UGS|Artikelnummer|COD|Artikelnr",
    "parent": "Parent|Übergeordnetes Produkt|Genitore|Superior|Hoofd|Ascendente|Överordnad|Förälder|Element nadrzędny"
    "|親",
    "name": "Name|Nom|Nome|Nombre|Naam|Namn|Nazwa|名前",
    "description": "Description|Beschreibung|Descrizione|Descripción|Beschrijving|Descrição|Beskrivning|Opis|説明",
    "summary": "Short description|Description courte|Kurzbeschreibung|Breve descrizione|Descripción corta"
    "|Korte beschrijving|Korte omschrijving|Descrição curta|Kort beskrivning|Krótki opis|簡単な説明",
    "brand": "Brands|Marques|Marken|Marchi|Marcas|Merken",
    "category": "Categories|Catégories|Kategorien|Categorie|Categorías|Categorieën|Categorias|Kategorier|Kategorie"
    "|カテゴリー",
    "price": "Regular price|Tarif régulier|Regulärer Preis|Prezzo di listino|Precio normal|Reguliere prijs|Preço"
    "|Ordinarie pris|Cena|標準価格",
    "sale_price": "Sale price|Tarif promo|Angebotspreis|Prezzo in offerta|In offerta|Precio rebajado|Actieprijs"
    "|Preço promocional|Reapris|Cena promocyjna|セール価格",
    "sale_from": "Date sale price starts|Date de début de promo|Datum, an dem Angebotspreis beginnt"
    "|Datum, an dem der Angebotspreis beginnt|Data di partenza del prezzo in saldo"
    "|Día en que empieza el precio rebajado|Startdatum actieprijs|Data de preço promocional começa em"
    "|Datum när reapriset börjar|Data rozpoczęcia promocji|セール価格の開始日",
    "sale_to": "Date sale price ends|Date de fin de promo|Datum, an dem Angebotspreis endet"
    "|Datum, an dem der Angebotspreis endet|Termine data del prezzo di vendita|Data in cui termina l'offerta"
    "|Día en que termina el precio rebajado|Einddatum actieprijs|Data de preço promocional termina em"
    "|Datum när reapriset upphör|Data zakończenia promocji|セール価格の終了日",
    "image_url": "Images|Bilder|Immagine|Immagini|Imágenes|Afbeeldingen|Imagens|Obrazki|画像",
    "published": "Published|Publié|Veröffentlicht|Pubblicato|Publicado|Gepubliceerd|Publicerad|Opublikowano|公開済み",
    "visibility": "Visibility in catalog|Visibilité dans le catalogue|Sichtbarkeit im Katalog|Visibilità nel catalogo"
    "|Visibilidad en el catálogo|Zichtbaarheid in catalogus|Visibilidade no catálogo|Synlighet i katalog"
    "|Widoczność w katalogu|カタログでの表示",
    "in_stock": "In stock?|En stock ?|Vorrätig?|¿En inventario?|¿Existencias?|Op voorraad?|Em estoque?|I lager?"
    "|W magazynie?|在庫の有無",
}
_BRAND_ATTRIBUTES = frozenset({"brand", "marque", "marke", "marca", "merk"})
_ESCAPED_LINE_END = re.compile(r"\\(\\?)n")


def _adapt(row: Row) -> None:
    row.description, row.summary = _unescaped(row.description), _unescaped(row.summary)
    if row.parent and row.published == "-1":
        row.published = ""  # It only mirrors the parent. A variation that is switched off has 0.
    if not row.brand and not row.parent:
        row.brand = _brand_attribute(row)


def _unescaped(text: str) -> str:
    return _ESCAPED_LINE_END.sub(lambda escape: r"\n" if escape[1] else "\n", text).strip()


def _brand_attribute(row: Row) -> str:
    for header, cell in row.extra.items():
        if cell.lower() in _BRAND_ATTRIBUTES and (slot := re.search(r"_\d+(_|$)", header)):
            values = (key for key in row.extra if re.search(r"val|wert|waarde", key) and slot[0] in f"{key}_")
            return row.extra.get(min(values, key=len, default=""), "")
    return ""


WOOCOMMERCE = Platform(
    "woocommerce",
    signature=tuple(_COLUMNS[field] for field in ("row_type", "name", "price", "published")),
    columns=_COLUMNS,
    adapt=_adapt,
    usual_fields=("parent", "sale_price", "sale_from", "sale_to"),
    category_separator=",",
    zero_sale_is_free=True,
)
