"""The small site that `trotline demo` crawls."""
