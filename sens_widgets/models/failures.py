"""Report what the user's code raises as a ModelError."""

from sklearn.exceptions import NotFittedError

from sens_widgets.models.adapter import ModelError
from sens_widgets.models.trees.ensemble import NotTrees

_ALREADY_CLEAR = (MemoryError, ModelError, NotTrees)


class model_errors:
    """A context. It is a class because a stream enters it twice a row, and a generator is slow."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if not isinstance(error, Exception) or isinstance(error, _ALREADY_CLEAR):
            return
        if isinstance(error, NotFittedError):
            raise ModelError(f"{self._name} is not fitted. {error}") from error
        raise ModelError(f"{self._name} raised {type(error).__name__}: {error}") from error
