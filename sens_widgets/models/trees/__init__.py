"""One tree format, and a reader for each library."""
