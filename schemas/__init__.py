"""The shapes of data: messages, settings and errors. Imports nothing else from Trotline."""
