"""The dashboard of a real `trotline up`, in headless Chromium, with real key presses and clicks."""
