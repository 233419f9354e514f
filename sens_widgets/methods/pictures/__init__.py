"""Each result's picture, as chart records."""
