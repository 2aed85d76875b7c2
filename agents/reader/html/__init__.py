"""Reads an HTML page: its class, main text, metadata and links.

Start at page.py. Each of these imports only what is above it in this list.

dom/               Parses the page, and walks its tree into blocks of text.
metadata/          Finds the title, author, date and language.
writing/           Writes blocks as text, Markdown or clean HTML.
parsed_page.py     Gathers what is known of a page before the model runs.
main_text/         Picks the blocks of the main text.
classifier/        Decides whether the page is content, a nav-shell or junk.
model.py           Loads and runs the trained model, which is stored in model.npz.
links/             Finds the links to follow.
page_metadata.py   Fills in a page's metadata.
selection.py       Applies --select and --strip.
declared_article/  Finds an article that is only in JSON-LD or in the data of Next.js.
page_text.py       Settles which blocks the text has, and where its headline goes.
subject.py         Finds the text from which relevance and duplicates are worked out.
shown.py           What the content hash needs to know of the page.
script_signs.py    Tells whether the page seems to need a browser.
corrections.py     Keeps a headline or an app's text that the model would lose.
page.py            Puts all of these together, for a batch of pages.
"""
