from importlib import import_module


def older(library, version):
    """Whether the installed library came before this "major.minor"."""
    installed, wanted = (
        tuple(map(int, text.split(".")[:2]))
        for text in (import_module(library).__version__, version)
    )
    return installed < wanted
