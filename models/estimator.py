"""What scikit-learn asks of a classifier.

scikit-learn is imported only by code that scikit-learn itself calls.
"""

import inspect
import sys
import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray


class Estimator:
    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments."""
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self, **params: Any) -> Self:
        """Change the constructor's arguments.

        The new values are checked and applied at the next `fit`, or at the next `partial_fit` if the model has learned
        nothing.
        """
        if unknown := params.keys() - self.get_params().keys():
            raise ValueError(
                f"Invalid parameter {min(unknown)!r} for {self!r}; it takes {', '.join(self.get_params())}"
            )
        vars(self).update(params)
        return self

    def __repr__(self) -> str:
        defaults = inspect.signature(type(self)).parameters
        given = {
            name: value for name, value in self.get_params().items() if repr(value) != repr(defaults[name].default)
        }
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in given.items())})"

    _estimator_type = "classifier"

    def __sklearn_tags__(self) -> Any:
        utils = sys.modules["sklearn.utils"]
        return utils.Tags("classifier", utils.TargetTags(required=True), classifier_tags=utils.ClassifierTags())


def theirs(name: str, otherwise: type[Exception]) -> Any:
    """scikit-learn's exception of this name if scikit-learn is in use, or else `otherwise`.

    scikit-learn's exception is a subclass of `otherwise`.
    """
    return getattr(sys.modules.get("sklearn.exceptions"), name, otherwise)


def conventional(X: ArrayLike, y: ArrayLike | None) -> tuple[NDArray[Any], NDArray[Any]]:
    """X and y as the arrays that `fit` takes. Bad input is refused in the words that scikit-learn's users know."""
    if y is None:
        raise ValueError("fit requires y to be passed, but the target y is None")
    if hasattr(X, "toarray"):
        raise ValueError("X is sparse; give X.toarray()")
    rows, labels = np.asarray(X), np.asarray(y, dtype=object if isinstance(y, list | tuple) else None)
    if rows.dtype.kind == "O":
        rows = rows.astype(np.float64)
    if labels.ndim == 2 and labels.shape[1] == 1:
        warning = theirs("DataConversionWarning", UserWarning)
        warnings.warn("A column-vector y was passed when a 1d array was expected.", warning, stacklevel=3)
        labels = labels[:, 0]
    if rows.ndim == 2 and not rows.size:
        lacking = "feature" if len(rows) else "sample"
        raise ValueError(f"X has 0 {lacking}(s) (shape={rows.shape}) while a minimum of 1 is required.")
    return rows, labels
