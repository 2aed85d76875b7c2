"""What a page is worth keeping for, judged against the other pages of its site.

records.py         Turns a verdict into a record, for a live crawl and for `trotline reprocess` alike.
duplicates.py      Finds pages whose text the site has served before, and soft 404s.
traps.py           Stops following links into the endless parts of a site.
age.py             Tells which pages and links are too old for --published-since.
rendered_page.py   Compares a rendered page with the page as it was fetched.
render_trials.py   Learns where a browser adds text or links.
drift.py           Notices when a schema's fields stop filling.
"""
