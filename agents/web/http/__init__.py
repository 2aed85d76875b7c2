"""What several stages need to know about HTTP.

headers.py            Reads the headers of a response.
bodies.py             Decompresses a body, and carries it in a message.
charsets.py           Decodes the bytes of a page, with the help of the next two.
charset_labels.py     Finds the charset that a header or a meta tag declares.
charset_detection.py  Guesses the charset from the bytes, and checks a label against them.
file_names.py         Finds the name of a downloaded file.
robots_txt.py         Parses and applies robots.txt.
"""
