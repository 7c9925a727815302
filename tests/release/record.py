"""Usage: record.py PROGRAM, as `make record-release` runs it

Writes answers.jsonl, and any picture that saved/ lacks. PROGRAM is the release, never a later one.
"""

import json
import re
import sys
import tempfile
from pathlib import Path

import numpy as np

import answers
import cases
import harness
from answers import ANY
from exact_formulas import FormulaPlane

# The names under which an answer gives what `auto` chose, in our formats and in other programs'.
CHOSEN = re.compile(r"iter|steps|cycle|quantiles|offset|precision|stretch|median", re.I)

# Their defaults may rise, since no program depends on being refused.
LIMITS = re.compile(r"(--)?max-(digits|iterations)$")


def stability(view, width, height):
    """Says whether a pixel is stable. Perturbation may give any other a different count."""
    numbers = {name: float(view[name]) for name in ("bailout", "rotate") if name in view}
    span = view.get("span") or 4 / float(view["zoom"])
    return FormulaPlane(**view | numbers | {"span": span, "width": width, "height": height,
                                            "iterations": int(view["iterations"])}).is_stable


def of_array(array, view):
    """`view` has the parameters of a picture, and is None for a matrix."""
    if view is not None and view.get("coloring") == "stripes":  # see CHANGELOG.md
        return ANY
    if view is not None and view.get("precision", "").startswith("perturb"):
        kept = answers.sample(array, stability(view, *array.shape[1::-1]))
        assert kept["sample"].count(ANY) < answers.SAMPLE_PIXELS / 2, view
        return kept
    if view is None or array.dtype in (np.uint32, np.uint64):
        return answers.digest_of_array(array)
    return answers.sample(array)


def promised(value, view, free):
    """What the record keeps of a value. `free` matches the names of what may change."""
    if isinstance(value, np.ndarray):
        return ANY if free is CHOSEN else of_array(value, view)
    if isinstance(value, list):
        return [promised(each, view, free) for each in value]
    if isinstance(value, dict):
        view = value.get("query", view)
        return {name: ANY if free and free.search(name) else promised(each, view, free)
                for name, each in value.items()}
    return value


def row(where, case, replies):
    about_defaults = "--help" in case or case == cases.DEFAULT_SETTINGS
    free = CHOSEN if case in cases.AUTOMATIC else LIMITS if about_defaults else None
    query = answers.query_of(case.partition("?")[2].partition(" ")[0])
    is_picture = re.search("render|movie|tiles|join", case)

    def of_reply(reply):
        headers = reply.get("headers", {})
        assert free or "Mandeld-Probe" not in headers, f"not fixed, and not in AUTOMATIC: {case}"
        return promised(reply, query | headers.get("Mandeld-Render", {}) if is_picture else None,
                        free)

    return where, case, [of_reply(reply) for reply in replies]


def save_pictures(program):
    cases.SAVED.mkdir(exist_ok=True)
    for name, query in cases.PICTURES.items():
        if name not in cases.FILES:
            cases.FILES[name] = harness.operate("render", program=program,
                                                **answers.query_of(query))
            (cases.SAVED / name).write_bytes(cases.FILES[name])


def rows(program):
    for name, (_, requests) in cases.SERVERS.items():
        with tempfile.TemporaryDirectory() as folder:
            daemon = answers.start_server(name, Path(folder), program)
            try:
                for case in requests:
                    yield row(name, case, answers.ask(daemon, case))
            finally:
                daemon.stop()
    for case in cases.COMMANDS:
        with tempfile.TemporaryDirectory() as folder:
            yield row("command", case, answers.run(Path(folder), case, program))


def main(program):
    program = Path(program).resolve()
    save_pictures(program)
    answers.RECORDED.write_text("".join(json.dumps(each, separators=(",", ":")) + "\n"
                                        for each in rows(program)))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]) if len(sys.argv) == 2 else __doc__)
