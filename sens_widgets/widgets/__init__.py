"""Live panels in ipywidgets and bqplot."""
