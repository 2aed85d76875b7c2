"""Turns each fetch into a verdict. Keeps no state."""
