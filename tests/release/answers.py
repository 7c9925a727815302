"""Asks a program the cases, and reduces what it says to what later versions must say too.

An answer is JSON with arrays of pixels in it. Whatever may grow is an object, so that `differences`
allows additions. The record has a digest or a `sample` in place of each array, and ANY in place of
what may change.
"""

import hashlib
import io
import json
import math
import os
import re
import urllib.parse
from pathlib import Path

import numpy as np
from PIL import Image

import harness
from cases import FILES, SERVERS
from colours import encoded, read_exr

RECORDED = Path(__file__).with_name("answers.jsonl")
ANY = "*"

EXACT_HEADERS = ["Content-Type", "Content-Range", "Accept-Ranges", "WWW-Authenticate",
                 "Access-Control-Allow-Origin", "X-Content-Type-Options"]
DICTIONARY_HEADERS = ["Mandeld-Render", "Mandeld-Probe"]
LIST_HEADERS = ["Cache-Control", "Allow", "Access-Control-Allow-Methods",
                "Access-Control-Allow-Headers", "Access-Control-Expose-Headers"]
VARYING_HEADERS = ["ETag", "Location", "Server-Timing", "Retry-After", "Content-Disposition"]

# Of these JSON fields only the type is promised.
VARYING_FIELDS = {"id", "created", "ended", "bytes", "error", "detail", "total", "kind",
                  "name", "tiles", "failures", "busy_seconds", "memory_bytes", "processors",
                  "f64_ratio"}

# Counts are exact. A colour may move by a level, and a real by this share of itself.
LEVELS_ALLOWED = 1
RELATIVE_ERROR_ALLOWED = 1e-4
SAMPLE_PIXELS = 40


def digest(data):
    return hashlib.sha256(data).hexdigest()[:16]


def digest_of_array(array):
    if array.dtype.kind == "f":  # devices differ in the bits of a NaN
        array = np.where(np.isnan(array), array.dtype.type("nan"), array)
    return digest(array.tobytes())


def sample_places(array):
    """(y, x) of some pixels, spread evenly by the golden ratio."""
    height, width = array.shape[:2]
    return [(n * height // SAMPLE_PIXELS, int(n * 0.6180339887 % 1 * width))
            for n in range(SAMPLE_PIXELS)]


def spell(pixel):
    """Levels in hex, or a number."""
    if pixel.dtype == np.uint8:
        return pixel.tobytes().hex()
    return f"{pixel:.6g}" if pixel.dtype.kind == "f" else str(pixel)


def sample(array, is_kept=lambda x, y: True):
    return {"sample": " ".join(spell(array[y, x]) if is_kept(x, y) else ANY
                               for y, x in sample_places(array))}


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
    if "formulas" in document:
        return {each["name"]: each for each in document["formulas"]}
    if "matrices" in document:
        return [steady(each) for each in document["matrices"]]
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


def query_of(text):
    return dict(urllib.parse.parse_qsl(text))


def of_image(data):
    """A JPEG's pixels are left out, since its quantising can turn one level into many."""
    image = Image.open(io.BytesIO(data))
    content = {"size": list(image.size), "dpi": round(image.info.get("dpi", [0])[0])}
    if image.format == "JPEG":
        return content | {"format": "jpeg"}
    return content | {"bits": data[24], "query": query_of(image.text["mandeld"]),
                      "values": harness.pixels_of(data)}


def of_exr(data):
    attributes, channels = read_exr(data)
    light = np.stack([channels.pop(name) for name in "RGB"], -1)
    return {"attributes": dict.fromkeys(attributes, True), "query": query_of(attributes["mandeld"]),
            "values": np.rint(255 * encoded(light)).astype(np.uint8), "channels": channels}


def of_y4m(data):
    header, *frames = data.split(b"FRAME\n")
    return {"header": dict.fromkeys(header.decode().split(), True), "frames": len(frames),
            "values": np.array([np.frombuffer(frame, np.uint8) for frame in frames])}


def of_content(data, is_new_job=False):
    if data.startswith((b"\x89PNG", b"\xff\xd8")):
        return of_image(data)
    if data.startswith(b"v/1\x01"):
        return of_exr(data)
    if data.startswith(b"YUV4MPEG2"):
        return of_y4m(data)
    if data[4:8] == b"ftyp":  # whose bytes are x264's affair
        return "mp4"
    if data.startswith(b"\x93NUMPY"):
        array = harness.array_of(data)
        return {"dtype": str(array.dtype), "shape": list(array.shape), "values": array}
    if dat := re.match(rb"(\d+)\n(\d+)\n(?=.)", data, re.S):
        columns = np.frombuffer(data[dat.end():], np.uint8)
        return {"values": columns.reshape(int(dat[1]), int(dat[2]), 3)}
    if re.search(rb"^(Re: |location\.real =)", data, re.M):
        return {"settings": dict(re.findall(r"^([\w.]+)(?::| =) (.*?)\r?$", data.decode(), re.M))}
    if data.startswith(b"{"):
        return of_json(json.loads(data), is_new_job)
    return digest(data)


def of_reply(reply):
    headers = {name: reply.headers[name] for name in EXACT_HEADERS if name in reply.headers}
    headers |= {name: dict(member.split("=") for member in reply.headers[name].split(", "))
                for name in DICTIONARY_HEADERS if name in reply.headers}
    headers |= {name: dict.fromkeys(re.split(", *", reply.headers[name]), True)
                for name in LIST_HEADERS if name in reply.headers}
    headers |= {name: True for name in VARYING_HEADERS if name in reply.headers}
    if headers.get("Content-Type", "").startswith("text/html"):
        body = bool(reply.body)
    elif reply.body.startswith(b"# HELP"):
        body = dict(re.findall(r"^# TYPE (\S+) (\S+)", reply.body.decode(), re.M))
    else:
        body = of_content(reply.body, reply.status == 202)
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
        return np.abs(np.array(list(bytes.fromhex(then))) - now).max() <= LEVELS_ALLOWED
    if now.dtype.kind == "f":
        return then == spell(now) or math.isclose(float(then), now, rel_tol=RELATIVE_ERROR_ALLOWED)
    return then == spell(now)


def differences(then, now, where=""):
    """How an answer falls short of the recorded one."""
    if then == ANY:
        return
    if isinstance(now, np.ndarray) and isinstance(then, dict):
        pixels = zip(then["sample"].split(), sample_places(now), strict=True)
        yield from (f"{where} at {x},{y}: {value} became {spell(now[y, x])}"
                    for value, (y, x) in pixels
                    if value != ANY and not pixel_is_kept(value, now[y, x]))
    elif isinstance(now, np.ndarray):
        yield from differences(then, digest_of_array(now), where)
    elif isinstance(then, dict) and isinstance(now, dict):
        for key, value in then.items():
            yield from (differences(value, now[key], f"{where}/{key}") if key in now
                        else [f"{where}/{key} is gone"])
    elif isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        for index, pair in enumerate(zip(then, now)):
            yield from differences(*pair, f"{where}/{index}")
    elif then != now:
        yield f"{where}: {then} became {now}"


def recorded():
    """By the server's name, or `command`, and the case."""
    rows = map(json.loads, RECORDED.read_text().splitlines())
    return {(where, case): answer for where, case, answer in rows}
