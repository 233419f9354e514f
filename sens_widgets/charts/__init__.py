"""Plain chart records, the theme, and drawing with matplotlib."""
