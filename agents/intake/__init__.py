"""Checks each seed and passes it to its crawl's coordinator, which sends it to its site.

- `agent.py`: the Faust agent of the seeds topic.
- `seeds.py`: parses and checks one seed.
- `options.py`: checks a crawl's options.
- `batches.py`: joins the seeds of a long list into a few messages.
"""
