"""Live pages: panels, controls, the latest-wins worker, and charts drawn by bqplot."""

import warnings

# bqscales uses a deprecated form of traitlets as it loads, which is nothing that a user can mend.
with warnings.catch_warnings():
    warnings.filterwarnings("ignore", "metadata .* was set from the", DeprecationWarning)
    import bqplot  # noqa: F401
