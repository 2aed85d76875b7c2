"""What several stages need to know about the web: URLs, scope, robots.txt, words and dates."""
