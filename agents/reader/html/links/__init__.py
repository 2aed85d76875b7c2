"""Finds the links that a browser's user would, without running scripts.

Start at finder.py.

kept.py          Keeps one link for each URL, within the limits.
targets.py       Resolves hrefs, and says whether a string looks like a page's URL.
layout.py        Says where on the page each link stands.
surroundings.py  Finds the text around each link.
labels.py        Knows the words on a pager's controls, in many languages.
marks.py         Reads what a link's attributes say of it, such as that it changes something.
pagers.py        Says which controls lead to another page of the same list or article.
anchors.py       Finds the links of <a> and <area>.
fragments.py     Finds anchors in markup that is held as text, as in a script.
embedded.py      Finds the links of frames, <link>, refreshes and templates.
javascript.py    Finds the URLs that a piece of code goes to.
controls.py      Guesses links from event handlers, data attributes and drop-downs.
paging.py        Works out the pages of a list whose pager a script writes.
scripts.py       Guesses links from a page's scripts.
obstacles.py     Notices controls that lead to more pages, but give no URL.
attachments.py   Finds the documents that a page links to or embeds.
finder.py        Puts all of these together.
"""
