"""Answers the requests under /api/, with a file for each view of the page.

Each file lists its `ENDPOINTS`. Its structs are the query strings of GET requests and the bodies of POST
requests. Their field names, and the keys of the responses, are public. A response is plain data, which the
page shows as text. A POST publishes the same message that the matching command would.
"""
