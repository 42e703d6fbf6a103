"""Which tests a run takes: without `--all` it leaves out the slow ones, unless it is told what to run."""

from pathlib import Path

import pytest

SYSTEM = Path(__file__).parents[1] / "system"
SLOW_FOLDERS = [SYSTEM, SYSTEM.with_name("page")]
SLOW_FIXTURES = {"launch", "postgres"}
"""Each starts a process that takes seconds to answer."""
LEFT = pytest.StashKey[int]()


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="Run the slow tests too.")


@pytest.hookimpl(tryfirst=True)  # Before -m looks at the marks.
def pytest_collection_modifyitems(config, items):
    for item in items:
        if SLOW_FIXTURES.intersection(item.fixturenames) or any(map(item.path.is_relative_to, SLOW_FOLDERS)):
            item.add_marker(pytest.mark.slow)
    # They are the longest, and at the end of a run all other workers would wait for them.
    items.sort(key=lambda item: not item.path.is_relative_to(SYSTEM))
    if any(config.getoption(name, None) for name in ("all", "file_or_dir", "keyword", "markexpr")):
        return
    slow = [item for item in items if item.get_closest_marker("slow")]
    items[:] = [item for item in items if not item.get_closest_marker("slow")]
    config.hook.pytest_deselected(items=slow)
    config.stash[LEFT] = len(slow)
    if hasattr(config, "workeroutput"):  # Under xdist only the workers collect.
        config.workeroutput["left"] = len(slow)


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node):
    if left := getattr(node, "workeroutput", {}).get("left"):
        node.config.stash[LEFT] = left


@pytest.hookimpl(wrapper=True, tryfirst=True)  # After the list of skips and failures.
def pytest_terminal_summary(terminalreporter, config):
    yield
    if left := config.stash.get(LEFT, 0):
        terminalreporter.write_line(f"Left {left} slow tests to `scripts/test --all`.", bold=True)
