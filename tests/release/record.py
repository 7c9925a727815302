"""Usage: record.py PROGRAM, as `make record-release` runs it

Writes answers.jsonl, and any picture that saved/ lacks. PROGRAM is the release, never a later one.
"""

import json
import random
import sys
import tempfile
import urllib.parse
from pathlib import Path

import numpy as np

import answers
import cases
import exact
import harness

PIXELS_TRIED = 40


def stable_pixels(view, values):
    """[x, y, value] of some pixels that are stable."""
    height, width = values.shape[:2]
    numbers = {name: float(view[name]) for name in ("bailout", "rotate") if name in view}
    span = view.get("span") or 4 / float(view["zoom"])
    plane = exact.Plane(**view | numbers | {"span": span, "width": width, "height": height,
                                            "iterations": int(view["iterations"])})
    chance = random.Random(1)
    tried = [(chance.randrange(width), chance.randrange(height)) for _ in range(PIXELS_TRIED)]
    kept = [[x, y, None if np.isnan(values[y, x]).any() else values[y, x].tolist()]
            for x, y in tried if plane.is_stable(x, y)]
    assert len(kept) > PIXELS_TRIED / 2, view
    return kept


def with_stable_pixels(case, answer):
    body = answer["body"]
    if isinstance(body, dict) and isinstance(body.get("values"), np.ndarray):
        chosen = "&".join(answer["headers"].get("Mandeld-Render", ""))
        view = body.get("query") or dict(urllib.parse.parse_qsl(f"{case.split('?')[1]}&{chosen}"))
        body["values"] = stable_pixels(view, body["values"])
    return answer


def save_pictures(program):
    cases.SAVED.mkdir(exist_ok=True)
    for name, query in cases.PICTURES.items():
        if name not in cases.FILES:
            cases.FILES[name] = harness.operate("render", program=program,
                                                **dict(urllib.parse.parse_qsl(query)))
            (cases.SAVED / name).write_bytes(cases.FILES[name])


def rows(program):
    for name, (_, requests) in cases.SERVERS.items():
        with tempfile.TemporaryDirectory() as folder:
            daemon = answers.start_server(name, Path(folder), program)
            try:
                for case in requests:
                    replies = answers.ask(daemon, case)
                    yield name, case, [with_stable_pixels(case, each) for each in replies]
            finally:
                daemon.stop()
    for case in cases.COMMANDS:
        with tempfile.TemporaryDirectory() as folder:
            yield "command", case, answers.run(Path(folder), case, program)


def main(program):
    program = Path(program).resolve()
    save_pictures(program)
    answers.RECORDED.write_text("".join(json.dumps(row, separators=(",", ":")) + "\n"
                                        for row in rows(program)))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]) if len(sys.argv) == 2 else __doc__)
