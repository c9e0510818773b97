"""Maps, on the page and as figures."""
