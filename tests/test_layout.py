"""The rules of the layout that import-linter cannot hold."""

import ast
from collections import Counter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def modules():
    return {
        path.relative_to(ROOT): ast.parse(path.read_text(encoding="utf-8"))
        for folder in ("models", "pipeline", "service")
        for path in (ROOT / folder).rglob("*.py")
    }


def test_a_class_name_means_one_thing(modules):
    names = Counter(node.name for tree in modules.values() for node in tree.body if isinstance(node, ast.ClassDef))
    assert names["Gate"] == 1
    assert [name for name, count in names.items() if count > 1] == []


def test_every_folder_says_its_job(modules):
    folders = {path.parent for path in modules if "migrations" not in path.parts}
    assert len(folders) > 20
    assert [folder for folder in folders if not ast.get_docstring(modules[folder / "__init__.py"])] == []


def test_only_the_store_builds_sql(modules):
    builders = {
        path.parts[:2]
        for path, tree in modules.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom) and node.module == "sqlalchemy"
        if {alias.name for alias in node.names} != {"Connection"}
    }
    assert builders == {("service", "store")}
