"""Asks a program the cases, and reduces what it says to what later versions must say too.

An answer is JSON. Whatever may grow is an object, so that `differences` allows additions.
"""

import hashlib
import io
import json
import os
import re
import urllib.parse
from pathlib import Path

import numpy as np
from PIL import Image

import harness
from cases import FILES, SERVERS

RECORDED = Path(__file__).with_name("answers.jsonl")

EXACT_HEADERS = ["Content-Type", "Content-Range", "Accept-Ranges", "WWW-Authenticate",
                 "Access-Control-Allow-Origin", "X-Content-Type-Options"]
LIST_HEADERS = ["Mandeld-Render", "Mandeld-Probe", "Cache-Control", "Allow",
                "Access-Control-Allow-Methods", "Access-Control-Allow-Headers",
                "Access-Control-Expose-Headers"]
VARYING_HEADERS = ["ETag", "Location", "Server-Timing", "Retry-After", "Content-Disposition"]

# Of these JSON fields only the type is promised.
VARYING_FIELDS = {"id", "created", "ended", "bytes", "error", "detail", "total", "kind",
                  "name", "tiles", "failures", "busy_seconds", "memory_bytes", "processors"}

# Perturbation may round in another way: a colour by a level, a real by this share of itself.
LEVELS_ALLOWED = 1
RELATIVE_ERROR_ALLOWED = 1e-4


def digest(data):
    return hashlib.sha256(data).hexdigest()[:16]


def type_name(value):
    return "number" if type(value) in (int, float) else type(value).__name__


def steady(value):
    """A JSON value without what differs from run to run."""
    if not isinstance(value, dict):
        return value
    return {key: type_name(each) if key in VARYING_FIELDS else steady(each)
            for key, each in value.items()}


def of_json(document, is_new_job):
    if "openapi" in document:
        return {path: dict.fromkeys(methods, True) for path, methods in document["paths"].items()}
    if "palettes" in document:
        return {each["name"]: digest(json.dumps(each["colors"]).encode())
                for each in document["palettes"]}
    if "devices" in document:
        return steady(document | {"devices": document["devices"][0]})
    if "jobs" in document:
        return {"jobs": [dict.fromkeys(job, True) for job in document["jobs"]],
                "next": "next" in document}
    if is_new_job:  # which may have started, or ended
        return dict.fromkeys(document, True)
    if "timing_ms" in document:  # whose phases are the operation's own affair
        timing = {"total": document["timing_ms"]["total"]}
        return steady(document | {"timing_ms": timing, "progress": document["state"] == "done"
                                  and document["progress"]})
    return steady(document)


def of_content(data, is_deep=False, is_new_job=False):
    """A deep view's values are left as an array, of which the record keeps some stable pixels."""
    if data.startswith(b"\x89PNG"):
        image, pixels = Image.open(io.BytesIO(data)), harness.pixels_of(data)
        query = dict(urllib.parse.parse_qsl(image.text["mandeld"]))
        is_deep = query["precision"] == "perturb"
        return {"size": list(image.size), "dpi": round(image.info.get("dpi", [0])[0]),
                "query": query, "values": pixels if is_deep else digest(pixels.tobytes())}
    if data.startswith(b"\x93NUMPY"):
        array = harness.array_of(data)
        if array.dtype.kind == "f":  # devices differ in the bits of a NaN
            array = np.where(np.isnan(array), array.dtype.type("nan"), array)
        return {"dtype": str(array.dtype), "shape": list(array.shape),
                "values": array if is_deep else digest(array.tobytes())}
    if data.startswith(b"{"):
        return of_json(json.loads(data), is_new_job)
    return digest(data)


def of_reply(reply):
    headers = {name: reply.headers[name] for name in EXACT_HEADERS if name in reply.headers}
    headers |= {name: dict.fromkeys(re.split(", *", reply.headers[name]), True)
                for name in LIST_HEADERS if name in reply.headers}
    headers |= {name: True for name in VARYING_HEADERS if name in reply.headers}
    if headers.get("Content-Type", "").startswith("text/html"):
        body = bool(reply.body)
    elif reply.body.startswith(b"# HELP"):
        body = dict(re.findall(r"^# TYPE (\S+) (\S+)", reply.body.decode(), re.M))
    else:
        body = of_content(reply.body, "precision=perturb" in headers.get("Mandeld-Render", {}),
                          reply.status == 202)
    return {"status": reply.status, "headers": headers, "body": body}


def write_files(folder):
    for name, content in FILES.items():
        (folder / name).write_bytes(content)


def start_server(name, folder, program=harness.PROGRAM):
    write_files(folder)
    settings = {key: folder / value if value in FILES else value
                for key, value in SERVERS[name][0].items()}
    return harness.Daemon(folder, program, **settings)


def ask(daemon, case):
    answers, said = [], {}
    for request in case.split(" && "):
        request = re.sub("JOB|ETAG", lambda word: said[word[0]], request)
        line, *parts = request.split(" | ")
        headers = dict(part.split(": ") for part in parts if ": " in part)
        files = {name: FILES[file] for name, file in
                 (part.split("@") for part in parts if "@" in part)}
        body = files.pop("", None)
        if files:
            body, headers["Content-Type"] = harness.multipart(
                {name.rstrip("="): content for name, content in files.items()})
        reply = daemon.request(*line.split(), body, headers)
        said = {"JOB": reply.headers["Location"] or said.get("JOB"), "ETAG": reply.headers["ETag"]}
        answers.append(of_reply(reply))
    return answers


def of_help(text):
    """Each command or parameter, with its default and its choices."""
    def promises(meaning):
        default = re.findall(r"\(default: .*\)$", meaning)
        choices = re.findall(r"[\w-]+", "".join(re.findall(r" \[([\w|,-]+\|[\w,-]+)\]", meaning)))
        return " ".join(default + choices)

    return {name: dict.fromkeys(promises(meaning).replace(": ", ":").split(), True)
            for name, meaning in re.findall(r"^  (\S+) +(.*)", text, re.M)}


def of_output(words, output):
    if "--help" in words:
        return of_help(output.decode())
    if words[0] == "check-config":
        return dict(re.findall(r"(\S+) = (.*)", output.decode()))
    return bool(output) if words[0] in ("devices", "probe") else of_content(output)


def run(folder, case, program=harness.PROGRAM):
    write_files(folder)
    answers = []
    for command in case.split(" && "):
        words = command.split()
        variables = dict(word.split("=") for word in words if word.startswith("MANDELD_"))
        words = words[len(variables):]
        if words[0] in ("render", "movie", "distance", "matmul", "saxpy", "minibrot"):
            words += ["--devices", harness.DEVICES]
        done = harness.run(*words, program=program, cwd=folder, env=os.environ | variables)
        files = sorted(folder.glob("out*"))
        answers.append({"status": done.returncode, "output": of_output(words, done.stdout),
                        "files": [[path.name, of_content(path.read_bytes())] for path in files]})
    return answers


def pixel_is_kept(then, now):
    if now.dtype == np.uint8:
        return np.abs(now.astype(int) - then).max() <= LEVELS_ALLOWED
    if then is None:
        return np.isnan(now)
    return abs(now - then) <= RELATIVE_ERROR_ALLOWED * then if type(then) is float else now == then


def differences(then, now, where=""):
    """How an answer falls short of the recorded one."""
    if isinstance(now, np.ndarray) and isinstance(then, list):
        yield from (f"{where} at {x},{y}: {value} became {now[y, x]}" for x, y, value in then
                    if not pixel_is_kept(value, now[y, x]))
    elif isinstance(then, dict) and isinstance(now, dict):
        for key, value in then.items():
            yield from (differences(value, now[key], f"{where}/{key}") if key in now
                        else [f"{where}/{key} is gone"])
    elif isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        for index, pair in enumerate(zip(then, now)):
            yield from differences(*pair, f"{where}/{index}")
    elif isinstance(now, np.ndarray) or then != now:
        yield f"{where}: {then} became {now}"


def recorded():
    """By the server's name, or `command`, and the case."""
    rows = map(json.loads, RECORDED.read_text().splitlines())
    return {(where, case): answer for where, case, answer in rows}
