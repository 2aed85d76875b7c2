"""A made-up shop, before and after its redesign."""

from tests.support.pages import listing, prose

SCHEMA = {
    "name": "shop",
    "baseSelector": "div.product",
    "fields": [
        {"name": "title", "selector": "h1.name", "type": "text"},
        {"name": "price", "selector": ".price", "type": "number"},
        {"name": "maker", "selector": ".maker", "type": "text"},
    ],
}
_THINGS = "Kettle Lantern Compass Anchor Bucket Ladder Hammock".split()
_MAKERS = ["Northwind Works", "Harbour Supply", "Tide and Twine"]


def item(n):
    return {"title": f"{_THINGS[n % 7]} model {n + 10}", "price": 19.5 + 7 * n, "maker": _MAKERS[n % 3]}


def _page(n, body):
    return (
        f"<html><head><title>{item(n)['title']} - The Chandlery</title></head><body>"
        f'<nav><a href="/">Home</a> <span>Free delivery over $50.00</span></nav>{body.format(**item(n))}'
        "<footer>Open every day</footer></body></html>"
    )


def old(n):
    return _page(
        n,
        '<div class="product"><h1 class="name">{title}</h1><p>Price: <span class="price">${price:.2f}</span>'
        f'<p>Maker: <span class="maker">{{maker}}</span><p class="about">{prose(n, 90)}.</div>',
    )


def new(n):
    return _page(
        n,
        '<main><section class="hero"><h2 class="headline">{title}</h2></section><dl>'
        f"<dt>Shipping</dt><dd>${n % 4 + 3}.00</dd>"
        "<dt>Maker</dt><dd>{maker}</dd><dt>Price</dt><dd>${price:.2f}</dd></dl>"
        f"<p>{prose(n, 90)}.</main>",
    )


def shop(base, count, redesigned_from=10**9):
    pages = {f"{base}/item/{n}": (old if n < redesigned_from else new)(n) for n in range(count)}
    return pages | {f"{base}/": listing(*((f"/item/{n}", item(n)["title"]) for n in range(count)))}


def rows(page, *, redesigned=False):
    """A Chinese list page."""
    row = (
        '<div class="card"><span class="when">{date}</span><h3><a href="{link}">{headline}</a></h3></div>'
        if redesigned
        else '<li class="news"><a href="{link}">{headline}</a><em>{date}</em></li>'
    )
    menu = "".join(
        f'<li><a href="/c/{n}">{name}</a></li>' for n, name in enumerate(["首页", "能源", "科技", "财经"])
    )
    body = "".join(row.format(**each) for each in row_items(page))
    return f'<title>新闻列表</title><ul class="menu">{menu}</ul><ul class="list">{body}</ul>'


def row_items(page):
    topics = "固态电池 风力发电 储能电站 氢能汽车 光伏组件".split()
    return [
        {
            "headline": f"{topic}迎来第{page * 5 + n}批{'试点' * (n % 2)}项目",
            "link": f"/news/{page}{n}.html",
            "date": f"2026-0{page + 1}-1{n}",
        }
        for n, topic in enumerate(topics)
    ]
