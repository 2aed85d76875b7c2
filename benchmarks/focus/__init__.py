"""How many of the relevant pages a crawl finds within its budget."""
