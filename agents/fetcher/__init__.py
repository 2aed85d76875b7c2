"""Makes the requests that the scheduler has committed."""
