"""The demo site's shop, on which the tutorial drafts a schema. The rest of the site does not link to it."""

from typing import NamedTuple

# This product goes on sale once its page has been fetched, so that a refresh has a change to find.
SALE_PATH = "/shop/item-3.html"
_SALE_PRICE = 54


class _Product(NamedTuple):
    name: str
    price: int
    description: str


_PRODUCTS = {
    "/shop/item-1.html": _Product(
        "Brass compass",
        199,
        "The card swings in gimbals, so it stays level while the boat rolls. Its marks glow after dark. "
        "Mount it well away from the engine and from any loudspeaker.",
    ),
    "/shop/item-2.html": _Product(
        "Folding anchor",
        1280,
        "Four flukes fold flat against the shank, and a sliding collar locks them open or shut. It holds a "
        "dinghy on rock or weed, and stows under a seat.",
    ),
    SALE_PATH: _Product(
        "Storm lantern",
        68,
        "The flame draws its air through two tubes, so a gust cannot blow it out. One filling of oil burns "
        "through a winter night. A wire guard protects the glass.",
    ),
    "/shop/item-4.html": _Product(
        "帆布水桶",
        35,
        "水桶用厚帆布缝制，桶口衬有一圈硬绳，碰到船舷也不会刮伤油漆。不用的时候可以压扁，塞进任何一个角落。",
    ),
}


def shop_pages(*, has_sale: bool) -> dict[str, str]:
    """Returns the HTML of each page, by its path."""
    links = "".join(f'<li><a href="{path}">{product.name}</a></li>' for path, product in _PRODUCTS.items())
    pages = {"/shop/": _page("All products", f"<ul>{links}</ul>")}
    for path, product in _PRODUCTS.items():
        price = _SALE_PRICE if has_sale and path == SALE_PATH else product.price
        body = f'<p>Price: <span class="price">¥{price:,}</span></p><p>{product.description}</p>'
        pages[path] = _page(product.name, body)
    return pages


def _page(title: str, body: str) -> str:
    return (
        f'<!doctype html><html><meta charset="utf-8"><title>{title} - Harbour Shop</title>'
        '<nav><a href="/shop/">Harbour Shop</a> <span>Free delivery over ¥300</span></nav>'
        f"<main><h1>{title}</h1>{body}</main></html>"
    )
