"""Pages that their scripts build."""

from tests.support.pages import Response, prose

STORY = prose("story", 80)
SHOW = "const show = text => app.insertAdjacentHTML('beforeend', `<p>${text}</p>`);"
LOAD = "const load = (url, options) => fetch(url, options).then(r => r.text()).then(show);"


def app(script, body=""):
    """The script may call `show(text)`, and `load(url)`, which shows what it fetches."""
    return f'<!doctype html><title>App</title>{body}<div id="app"></div><script>{SHOW}{LOAD}{script}</script>'


def data(text, **headers):
    return Response(text, headers={"content-type": "text/plain; charset=utf-8", **headers})


def script(code, **headers):
    return Response(code, headers={"content-type": "text/javascript", **headers})
