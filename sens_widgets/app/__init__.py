"""The command line, reading files, and the Voila launcher."""
