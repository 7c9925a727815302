"""Holds the sources and the objects to the layers that docs/architecture.md describes."""

import functools
import graphlib
import re
import subprocess

import pytest

from harness import BUILD, ROOT

pytestmark = pytest.mark.plain

SOURCES = (".c", ".h", ".cc", ".hh", ".cu", ".cuh")
HTTP_LAYERS = ["routes", "dispatch", "exchange", "body", "connection"]
FORMATS_MAY_USE = {"matrix": [], "location": ["image"], "image": []}


@functools.cache
def includes():
    """From each file to those that it includes, all as paths from the root."""
    return {str(path.relative_to(ROOT)):
            {name if name.startswith("kernels/") else f"daemon/{name}"
             for name in re.findall(r'^#\s*include "(.*?)"', path.read_text(), re.M)}
            for top in ("daemon", "kernels") for path in (ROOT / top).rglob("*")
            if path.suffix in SOURCES}


def under(folder):
    return {path: names for path, names in includes().items() if path.startswith(folder + "/")}


@functools.cache
def calls():
    """From each source file to those whose functions or data its object uses."""
    library = BUILD / "libmandeld.a"
    if not library.exists():
        pytest.skip("there are no objects here, as in a bundle")
    symbols = subprocess.run(["nm", "--portability", "--extern-only", "--print-file-name", library],
                             check=True, capture_output=True, text=True).stdout
    rows = re.findall(r"obj/((?:daemon|kernels)/\S+?\.c[cu]?)\.[^\]]*\]: (\S+) (\w)", symbols)
    owners = {name: path for path, name, kind in rows if kind in "TDBR"}
    used = {path: set() for path, _, _ in rows}
    for path, name, kind in rows:
        if kind == "U" and owners.get(name, path) != path:
            used[path].add(owners[name])
    assert "daemon/base/error.c" in used["daemon/base/blob.c"]
    return used


def layer_of(path):
    return "/".join(path.split("/")[:2])


def table():
    """From each layer to its row, counted from the top, and whether it may use that row too."""
    tree = re.search("## The tree(.*?)\n#", (ROOT / "docs/architecture.md").read_text(), re.S)[1]
    layers = {}
    for row, (cell, job) in enumerate(re.findall(r"^\| (`.*?) \| (.*) \|$", tree, re.M)):
        names = re.findall("`(.*?)`", cell)
        top = names[0].split("/")[0]
        for name in names:
            layers[name if "/" in name else f"{top}/{name}"] = row, "They share" in job
    return layers


def test_the_table_has_every_folder_and_no_other():
    assert {layer_of(path) for path in includes()} == set(table())


@pytest.mark.parametrize("uses", [includes, calls])
def test_each_row_uses_only_the_rows_below_it(uses):
    layers = table()
    for path, names in uses().items():
        row, is_shared = layers[layer_of(path)]
        for name in names:
            lowest = row if is_shared or layer_of(name) == layer_of(path) else row + 1
            assert layers[layer_of(name)][0] >= lowest, f"{path} uses {name}"


def test_no_files_call_each_other_in_a_circle():
    graphlib.TopologicalSorter(calls()).prepare()


@pytest.mark.parametrize("folder", ["daemon/http", "daemon/reference"])
def test_no_modules_include_each_other(folder):
    order = graphlib.TopologicalSorter()
    for path, names in under(folder).items():
        module = path.rpartition(".")[0]
        order.add(module, *{name.removesuffix(".h") for name in names} - {module})
    order.prepare()


def test_each_http_folder_uses_only_those_below_it():
    for place, layer in enumerate(HTTP_LAYERS):
        above = tuple(f"daemon/http/{name}" for name in ["server", *HTTP_LAYERS[:place]])
        for path, names in under(f"daemon/http/{layer}").items():
            assert not [name for name in names if name.startswith(above)], path


def test_each_subject_of_formats_keeps_to_itself():
    formats = ROOT / "daemon/formats"
    assert {path.name for path in formats.iterdir() if path.is_dir()} == set(FORMATS_MAY_USE)
    for path, names in under("daemon/formats").items():
        subject = path.split("/")[2]
        used = {name.split("/")[2] for name in names if re.match("daemon/formats/.*/", name)}
        assert used <= {subject, *FORMATS_MAY_USE.get(subject, [])}, path


def reached_from(path):
    """The headers that it includes, however indirectly."""
    reached, waiting = set(), [path]
    while waiting:
        names = includes()[waiting.pop()]
        waiting += names - reached
        reached |= names
    return reached


def test_iterating_and_colouring_know_nothing_of_each_other():
    for path in includes():
        if re.match(r"kernels/(fractal/|perturb/|formula/|cpu/.*\.cc|cpu/escape\.isa\.c)", path):
            assert not [name for name in reached_from(path) if "/colour/" in name], path
    for path in under("kernels/colour"):
        assert not [name for name in reached_from(path) if "/fractal/" in name], path
