"""From a file as people save it to a typed frame: split it, find the table, type each column."""
