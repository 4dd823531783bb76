"""Fixtures that the end-to-end tests share."""

import pytest

pytest.register_assert_rewrite("harness")


def pytest_sessionstart(session):
    from harness import BIN

    if not (BIN / "posit-quantize").exists():
        raise pytest.UsageError(
            f"{BIN} has no posit-quantize: build it, or set PQ_BUILD_DIR"
        )
