"""Hooks that fail a test if any process made a sanitizer report while it ran.

Reports go to files, because many tests kill their server or expect it to fail, and so would miss a
report in its exit code or its log.
"""

import atexit
import os
import shutil
import tempfile
from pathlib import Path

import pytest
from harness import SANITIZED

REPORTS = Path(tempfile.mkdtemp(prefix="rung-reports-"))
atexit.register(shutil.rmtree, REPORTS, ignore_errors=True)

OPTIONS = {
    "ASAN_OPTIONS": "handle_abort=1",
    "LSAN_OPTIONS": f"suppressions='{Path(__file__).with_name('lsan.supp')}':print_suppressions=0",
    "UBSAN_OPTIONS": "print_stacktrace=1",
    "TSAN_OPTIONS": f"suppressions='{Path(__file__).with_name('tsan.supp')}'",
}
for variable, options in OPTIONS.items():
    os.environ[variable] = f"{options}:{os.environ.get(variable, '')}:log_path='{REPORTS}/report'"


def pytest_runtest_setup(item):
    if SANITIZED and item.get_closest_marker("release"):
        pytest.skip("needs the release build")


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(call):
    """Looks after the teardown, when the servers have exited and reported their leaks."""
    result = (yield).get_result()
    if call.when != "teardown":
        return
    for path in list(REPORTS.iterdir()):
        result.outcome = "failed"
        result.longrepr = f"{result.longrepr or ''}\n{path.read_text(errors='replace')}"
        path.unlink()
