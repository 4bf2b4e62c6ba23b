"""No module imports itself by way of others, be it lazily or for types alone."""

import ast
from importlib import import_module
from importlib.util import resolve_name
from pathlib import Path

import networkx as nx

FOLDERS = "analysis dialects driver execution frontend mapping rtl support target tools transforms"


def modules():
    for folder in FOLDERS.split():
        root = Path(import_module(f"neura.{folder}").__path__[0])
        for path in root.rglob("*.py"):
            parts = ("neura", folder, *path.relative_to(root).with_suffix("").parts)
            yield ".".join(parts).removesuffix(".__init__"), path


def test_there_is_no_circle():
    paths, graph = dict(modules()), nx.DiGraph()
    for module, path in paths.items():
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom):
                package = module if path.name == "__init__.py" else module.rpartition(".")[0]
                source = resolve_name("." * node.level + (node.module or ""), package)
                members = (f"{source}.{alias.name}" for alias in node.names)
                graph.add_edges_from((module, m if m in paths else source) for m in members)
            elif isinstance(node, ast.Import):
                graph.add_edges_from((module, alias.name) for alias in node.names)
    assert graph.has_edge("neura.execution.interpreter", "neura.execution.machine")
    assert [sorted(part) for part in nx.strongly_connected_components(graph) if len(part) > 1] == []
