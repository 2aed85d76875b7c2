"""What several stages need to know about the web: URLs, scope and search terms."""
