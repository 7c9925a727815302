"""What the sources may include."""

import graphlib
import re

import pytest

from harness import ROOT

SOURCES = (".c", ".h", ".cc", ".hh", ".cu", ".cuh")
HTTP_LAYERS = ["routes", "dispatch", "exchange", "body", "connection"]
FORMATS_MAY_USE = {"matrix": [], "location": ["image"], "image": []}


def includes_under(folder):
    return {path: re.findall(r'#include "(.*?)"', path.read_text())
            for path in (ROOT / folder).rglob("*") if path.suffix in SOURCES}


def test_kernels_know_nothing_of_the_daemon():
    for path, names in includes_under("kernels").items():
        for name in names:
            assert name.startswith(("kernels/", "base/")), f"{path} includes {name}"


def test_each_http_folder_uses_only_those_below_it():
    for place, layer in enumerate(HTTP_LAYERS):
        above = tuple(f"http/{name}" for name in ["server", *HTTP_LAYERS[:place]])
        for path, names in includes_under(f"daemon/http/{layer}").items():
            assert not [name for name in names if name.startswith(above)], path


@pytest.mark.parametrize("folder", ["daemon/http", "daemon/reference"])
def test_no_modules_include_each_other(folder):
    order = graphlib.TopologicalSorter()
    for path, names in includes_under(folder).items():
        module = str(path.relative_to(ROOT / "daemon").with_suffix(""))
        order.add(module, *{name.removesuffix(".h") for name in names} - {module})
    order.prepare()


def test_each_subject_of_formats_keeps_to_itself():
    formats = ROOT / "daemon/formats"
    assert {path.name for path in formats.iterdir() if path.is_dir()} == set(FORMATS_MAY_USE)
    for path, names in includes_under("daemon/formats").items():
        subject = path.relative_to(formats).parts[0]
        used = {name.split("/")[1] for name in names if re.match("formats/.*/", name)}
        assert used <= {subject, *FORMATS_MAY_USE.get(subject, [])}, path


def reached_from(path):
    """The headers under kernels/ that it includes, however indirectly."""
    reached, waiting = set(), [path]
    while waiting:
        names = set(re.findall(r'^#include "(kernels/.*?)"', waiting.pop().read_text(), re.M))
        waiting += [ROOT / name for name in names - reached]
        reached |= names
    return reached


def test_iterating_and_colouring_know_nothing_of_each_other():
    for pattern in "fractal/*", "perturb/*", "formula/*", "cpu/*.cc", "cpu/escape.isa.c":
        for path in (ROOT / "kernels").glob(pattern):
            assert not [name for name in reached_from(path) if "/colour/" in name], path
    for path in includes_under("kernels/colour"):
        assert not [name for name in reached_from(path) if "/fractal/" in name], path


def test_formulas_know_nothing_of_views():
    for path, names in includes_under("daemon/formula").items():
        assert not [name for name in names if name.startswith("view/")], path
