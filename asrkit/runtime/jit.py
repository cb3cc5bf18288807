"""The one way in which loops are compiled."""

from collections.abc import Callable
from typing import Any, cast

import numba

# Sums may be reordered so that they vectorise, but infinities keep their meaning: -inf is log 0 throughout.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz", "arcp"}}
_INNER = {**_OPTIONS, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}


def kernel[F: Callable[..., Any]](function: F, **options: bool) -> F:
    """Compile on first call and keep the result on disk if possible. The GIL is released; indices are not checked."""
    try:
        return cast(F, numba.njit(cache=True, **_OPTIONS, **options)(function))  # type: ignore[call-overload]
    except RuntimeError:  # Neither the package's folder nor the user's cache can be written.
        return cast(F, numba.njit(**_OPTIONS, **options)(function))  # type: ignore[call-overload]


def bare_kernel[F: Callable[..., Any]](function: F) -> F:
    """A :func:`kernel` that makes no array, and so need not count references each time it passes one to a helper."""
    return kernel(function, _nrt=False)


def subroutine[F: Callable[..., Any]](function: F) -> F:
    """Compile a function that only kernels call, which is quicker as it needs no Python entry point."""
    return cast(F, numba.njit(**_INNER)(function))  # type: ignore[call-overload]


def inlined[F: Callable[..., Any]](function: F) -> F:
    """A :func:`subroutine` that does too little to be worth a call, in which each array is several arguments."""
    return cast(F, numba.njit(forceinline=True, **_INNER)(function))  # type: ignore[call-overload]
