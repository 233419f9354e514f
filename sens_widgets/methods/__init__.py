"""One file per question, each with its function and its result type."""
