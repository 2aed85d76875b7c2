"""From HTML to what the rest of the reader works on: one parse, and one walk of the tree."""
