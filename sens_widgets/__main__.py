"""`python -m sens_widgets` is the `sens-widgets` command."""

from sens_widgets.app.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
