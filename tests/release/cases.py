"""Requests and commands over every route, parameter, flag and key of the release.

A request is `METHOD TARGET`, then ` | ` before each header and each file of the body: `@FILE` is
the whole body, and `NAME=@FILE` a multipart field. Requests joined by ` && ` are sent in turn, and
JOB stands for the last `Location`. Commands run in a folder that holds FILES.

What `auto` chooses may change. So a case that draws names its iterations and its cycle, unless it
is in AUTOMATIC, where only the form of the answer is kept.
"""

import gzip
from pathlib import Path

import numpy as np

from jobs import npy_of

SAVED = Path(__file__).with_name("saved")

SIZE = "width=48&height=32"
VALLEY = f"re=-0.745&im=0.113&span=0.02&{SIZE}"
SEAHORSE = f"re=-0.743643887037151&im=0.13182590420533&span=1e-9&{SIZE}"
DEEP = f"re=0&im=1&span=1e-40&{SIZE}"
NEEDLE = f"re=-1.999999999986535470632318380618&im=0&span=2e-22&iterations=2000&{SIZE}"
CLIP = "re=-0.745&im=0.113&span=0.05&width=32&height=18&seconds=1&fps=4"
ENDLESS = "re=0&im=0&span=0.01&width=64&height=64&iterations=1000000000000&shortcuts=off"
POINTS = "a=random:9x5:1"
PAIR = f"{POINTS}&b=random:7x5:2"
TOKEN = "Authorization: Bearer release-token-0123456789"

SMALL = "width=24&height=16"
THUMBNAIL = f"re=-0.745&im=0.113&span=0.02&{SMALL}"
SHIP = "formula=burning-ship&re=-1.762&im=-0.028&span=0.1&flip=on"
TOUR = "width=32&height=18&fps=2"

# The files in saved/, each as a release wrote it. Never write one again.
PICTURES = {
    # 6b533ff
    "home.png": SIZE,
    "styled.png": f"{VALLEY}&rotate=30&flip=on&samples=2&shading=relief&palette=000000,ff8800"
                  "&offset=0.25&curve=linear&cycle=33.3333&bailout=100&dpi=300&compression=small",
    "julia.png": f"julia=-0.8,0.156&re=0&zoom=2&coloring=bands&palette=ember&{SIZE}",
    "box.png": f"bbox=-2,-1,1,1.5&shading=distance&shortcuts=off&iterations=99&{SIZE}",
    "seahorse.png": SEAHORSE,
    "deep.png": f"{DEEP}&anchor=1e-41,1",
    "top.png": f"{VALLEY}&crop=0,0,48,16",
    "bottom.png": f"{VALLEY}&crop=0,16,48,16",
    # daaa385
    "ship.png": f"{SHIP}&stretch=1.5,20&coloring=distance&interior=203040&{SMALL}",
    "hybrid.png": f"formula=mandelbrot:3,absy%20sqr%20add&re=0&span=3&coloring=stripes&{SMALL}",
    "histogram.png": f"{THUMBNAIL}&coloring=histogram&quantiles=9&dither=on",
    "print.png": f"{THUMBNAIL}&bits=16&shading=distance,relief&light=60&strength=2&curve=log",
    "slopes.png": f"{THUMBNAIL}&coloring=gradient&differences=central&shading=slopes&blend=sine"
                  "&slope-power=30&phase=0.5&waves=h:100,s:111,b:-80,palette&density=2&shift=1",
    "strip.png": "re=-0.745&im=0.113&span=0.02&projection=exponential&width=54&height=6",
    "fast.png": f"re=0&im=1&span=1e-40&precision=fast&{SMALL}",
    "valley.jpg": f"{THUMBNAIL}&format=jpeg",
    "valley.exr": "re=-0.745&im=0.113&span=0.02&width=8&height=6&format=exr",
}

FILES = {path.name: path.read_bytes() for path in SAVED.iterdir()} | {
    "token": b"release-token-0123456789\n",
    "points.csv": b"x,y,name\n0,0,a\n3,4,b\n6,8.5,c\n",
    "plain.csv": b"1,2\n3,4\n",
    "spreadsheet.csv": b"\xef\xbb\xbfx;y\r\n1,5;2\r\n# left out\r\n3;NA\r\n",
    "cities.tsv": b"48.8566\t2.3522\n52.52\t13.405\n-33.87\t151.21\n",
    "rows.json": b"[[1, 2], [3, null], [true, 0.5]]",
    "f32.npy": npy_of(np.arange(12, dtype="<f4").reshape(4, 3)),
    "fortran.npy": npy_of(np.asfortranarray(np.arange(6, dtype=">i2").reshape(3, 2))),
    "form": f"{SIZE}&iterations=99&cycle=20".encode(),
    "render.json": b'{"width": 48, "height": 32, "crop": [1, 2, 9, 8], "span": null, "flip": true,'
                   b' "iterations": 99, "cycle": 20}',
    "swapped.csv": b"y,x\n1,0\n4,2\n",
    "frame.csv": b",x,y\n0,1.5,2\n1,3,4\n",
    "hashes.csv": b"tag,x\n#1,4\n#2,6\n",
    "unicode.txt": "x\ty\r\n1\t2\r\n3\t5\r\n".encode("utf-16"),
    "plain.csv.gz": gzip.compress(b"1,2\n3,4\n"),
    "volcano.map": b"0 0 0 a comment\n255 128 7\n60 60 60\n",
    "shiny.kfp": b"Colors: 40,10,250,255,90,0,120,220,30,\r\nIterDiv: 0.05\r\nColorMethod: 1\r\n"
                 b"ColorOffset: 900\r\nSlopes: 1\r\nInteriorColor: 3,2,1,\r\n",
    "tour.json": b'[{"at": 0, "span": 3}, {"at": 1, "re": "-0.745", "im": 0.113, "span": 0.05,'
                 b' "rotate": 90}, {"at": 1.5, "offset": 0.5}, {"at": 3, "re": 0, "im": 1}]',
    "ship.kfr": b"Re: -1.762\r\nIm: -0.028\r\nZoom: 40\r\nIterations: 200\r\nFractalType: 1\r\n"
                b"Power: 2\r\nStretchAmount: 0.5\r\nStretchAngle: 10\r\n",
    "rust.toml": b'real = "-0.745"\nimag = "0.113"\nzoom = "2E2"\niterations = 500\n',
    "place.json": b'{"re": "-0.745", "im": "0.113", "span": "0.02", "iterations": 500}',
    "distance.json": b'{"a": [[0, 0], [3, 4]]}',
    "spot.kfr": b"Re: -0.745\r\nIm: 0.113\r\nZoom: 200\r\nIterations: 500\r\nRotateAngle: 20\r\n",
    "spot.f3.toml": b'location.real = "-0.745"\nlocation.imag = "0.113"\nlocation.zoom = "200"\n'
                    b"bailout.iterations = 500\nimage.width = 48\nimage.height = 32\n",
}

PALETTES = "default ember glacier aurora orchid moss copper sorbet ink gray hue".split()
METRICS = ("euclidean sqeuclidean cityblock chebyshev minkowski cosine correlation hamming "
           "jaccard canberra braycurtis dot").split()
FORMULAS = ["burning-ship", "tricorn", "perpendicular", "celtic", "buffalo", "mandelbrot:3",
            "burning-ship:5", "mandelbrot:12", "mandelbrot:3,tricorn", "store+absx+absy+mul+add"]
LOOKS = [
    "coloring=distance&cycle=16", "coloring=histogram&quantiles=20,25,40,300&cycle=100",
    "coloring=stripes", "coloring=gradient,smooth&cycle=3", "shading=distance,relief&strength=2",
    "shading=relief&light=20", "shading=slopes&slope-power=20", "interior=ff00ff&dither=on",
    "blend=sine&density=3&shift=2.5&phase=0.25", "waves=h:100,s:111,b:-80",
    *(f"curve={curve}" for curve in "log cube-root fourth-root log-log atan".split()),
    *(f"coloring=gradient&cycle=3&differences={name}"
      for name in "analytic traditional forward central diagonal laplacian".split())]
STYLES = ["", "&samples=3", "&coloring=bands", "&shading=distance", "&shading=relief",
          "&rotate=37.5&flip=on", "&shortcuts=off&iterations=1500", "&bailout=2",
          "&format=npy", "&format=npy&field=smooth", "&format=npy&field=distance"]


def each(start, ends):
    return [start + end for end in ends]


def fixed(*cases):
    """With a number for each of `iterations` and `cycle` that a case does not give."""
    numbers = [("iterations", 2000), ("cycle", 90)]

    def one(case):
        line, bar, rest = case.partition(" | ")
        line += "".join(f"&{name}={number}" for name, number in numbers if f"{name}=" not in line)
        return line + bar + rest

    return [one(case) for case in cases]


def words(query):
    return query.replace("&", " ")


DRAWINGS = fixed(
    *each(f"render?{VALLEY}", STYLES),
    *each(f"render?{SEAHORSE}", STYLES),
    *each(f"render?julia=-0.8,0.156&re=0&{SIZE}", STYLES),
    *each(f"render?{VALLEY}&iterations=300&palette=", [*PALETTES, "000000,ff8800,123456"]),
    *each(f"render?{VALLEY}&", [
        "precision=f32", "precision=f64", "precision=perturb", "cycle=17.25&offset=0.4",
        "curve=linear", "crop=5,7,20,9", "format=dat", "dpi=300", "compression=small",
        "precision=f64&shading=relief&samples=2", "bailout=1e6&format=npy&field=smooth"]),
    *each("render?", [
        SIZE, "crop=900,300,40,30", "width=333&height=257", "width=1&height=1", f"zoom=3&{SIZE}",
        f"bbox=-2,-1,1,1.5&{SIZE}", f"{SEAHORSE}&precision=f32&iterations=2000",
        f"julia=0.285,0.01&re=0.1&im=0.3&span=1e-3&{SIZE}"]),
    *each(f"render?{DEEP}", [style for style in STYLES if "samples" not in style]),
    *each("render?", [
        f"{DEEP}&anchor=3e-41,1", f"{NEEDLE}&format=npy", f"{NEEDLE}&format=npy&precision=perturb",
        f"re=0&im=1&span=1e-400&{SIZE}", f"re=-2&im=0&zoom=4e100&{SIZE}&iterations=999&format=npy",
        f"julia=0,1&re=0&im=0&span=1e-20&{SIZE}&iterations=999&format=npy"]),
    *each(f"render?{VALLEY}&", [
        *LOOKS, "bits=16", "format=jpeg&quality=70&dpi=150", "format=exr", "format=exr&samples=3",
        "projection=exponential&format=npy", "stretch=3,30&format=npy", "precision=fast"]),
    *each(f"render?re=0&span=3.5&{SIZE}&iterations=200&format=npy&formula=", FORMULAS),
    *each(f"render?{SHIP}&{SIZE}&iterations=300", [
        "", "&precision=f64&format=npy", "&format=npy&field=smooth", "&format=npy&field=distance",
        "&coloring=stripes&shading=relief"]),
    f"render?formula=tricorn&julia=-0.2,0.7&re=0&{SIZE}&format=npy",
    *each(f"render?re=-2&im=0&span=1e-30&{SIZE}&iterations=300&formula=", [
        "burning-ship", "burning-ship&format=npy", "tricorn,mandelbrot&format=npy&stretch=2,10"]),
    *each(f"render?{DEEP}&", ["precision=fast&format=npy", "precision=perturb32&format=npy",
                              "default-precision=fast", "coloring=distance&cycle=16"]),
    *each(f"movie?{CLIP}", [
        "", "&from-span=0.001", "&frames=1-2", "&frames=2&format=png", "&iterations=200&cycle=20",
        "&ease=0.25&hold=0.25&spin=40&drift=0.3", "&resample=on", "&formula=tricorn&stretch=2,5",
        "&frames=1&format=jpeg", "&frames=1&format=exr", "&coloring=distance&cycle=16&dither=on",
        "&samples=2&shading=relief&palette=moss&rotate=10&flip=on&offset=0.5&curve=linear",
        "&julia=-0.8,0.156&bailout=4&coloring=bands&precision=f64&shortcuts=off&iterations=99",
        "&crop=2,2,16,8&frames=0&format=png&dpi=72&compression=small"]),
    f"movie?{THUMBNAIL}&projection=exponential&frames=1&format=png",
    f"movie?{DEEP}&from-span=1e-30&seconds=1&fps=3&frames=1&format=png&iterations=500&cycle=20",
    *each("tiles/", [
        "0/0/0.png?palette=default", "3/2/3.png?palette=hue&offset=0.1&curve=linear&coloring=bands",
        "2/1/1.png?julia=-0.8,0.156&iterations=99&bailout=4&shading=relief&samples=2",
        "20/655360/262144.png?shortcuts=off&iterations=200&precision=f64",
        f"70/{5 << 67}/{1 << 68}.png?iterations=300", "2/0/1@2x.png?iterations=99",
        "1/0/0.png?scale=2&center=0,0&julia=-0.8,0.156&iterations=99",
        "2/1/1.png?formula=burning-ship&flip=on&stretch=1.5,20&iterations=99",
        "2/1/1.png?coloring=distance&cycle=16"]),
    *each(f"location?{VALLEY}&rotate=20&", [
        "format=json", "format=kfr", "format=f3", "format=kfr&formula=tricorn:3&stretch=2,10",
        "format=f3&formula=burning-ship,mandelbrot&flip=on"]))

OPERATIONS = [
    *DRAWINGS,
    *each(f"distance?{PAIR}&metric=", METRICS),
    *each(f"distance?{PAIR}&dtype=f64&metric=", METRICS),
    *each("distance?", [
        POINTS, f"{POINTS}&condensed=on", f"{PAIR}&metric=minkowski&p=3", f"{PAIR}&format=csv",
        f"{PAIR}&metric=minkowski&p=inf", f"{PAIR}&format=json", f"{POINTS}&k=3",
        f"{PAIR}&k=2&format=csv", f"{PAIR}&k=2&format=json", "a=random:150x70&b=random:140x70:3",
        "a=random:150x70&b=random:900x70:3&k=5", "a=random:150x70&k=5&metric=cosine"]),
    *each("saxpy?", [f"{POINTS}&b=random:9x5:2", f"{POINTS}&b=[1,2,3,4,5]&alpha=-2.5&dtype=f64"]),
    # Whole numbers, because the last bits of a product are the BLAS's.
    *each("matmul?a=[[1,2],[3,4]]&b=", ["[[5],[6]]", "[5,6]&format=json", "[5,6]&format=csv",
                                        "[[5],[6]]&dtype=f32&tf32=on"]),
    *each("matmul?a=[[1,2],[3,4]]&b=[[5,6],[7,8]]&transpose=", ["a", "b", "a,b"]),
    *each("minibrot?", ["re=-1.76&span=0.1", "bbox=-0.18,1.02,-0.14,1.05&iterations=50",
                        "re=-1.76&zoom=40&width=64&height=48&rotate=10&flip=on",
                        "re=-1.76&span=0.1&deeper=on", "re=0&im=1&span=1e-30", SHIP]),
    f"orbit?{DEEP}&iterations=2000&wait=50",
]

AUTOMATIC_REQUESTS = [
    *each("GET /v1/render?", [
        SIZE, VALLEY, SEAHORSE, DEEP, f"{VALLEY}&format=npy", f"{VALLEY}&coloring=histogram",
        f"{VALLEY}&format=exr", f"{SHIP}&{SIZE}&stretch=auto",
        f"{SIZE}&iterations=auto&cycle=auto"]),
    *each(f"GET /v1/movie?{CLIP}", [
        "", "&frames=2&format=png", "&last-cycle=50", "&resample=on",
        "&coloring=histogram&last-quantiles=20,30,90"]),
    *each("GET /v1/tiles/", ["0/0/0.png", "3/2/3@2x.png?coloring=histogram"]),
    *each(f"GET /v1/location?{VALLEY}&format=", ["json", "kfr", "f3"]),
    f"POST /v1/movie?{TOUR} | keyframes=@tour.json",
    "POST /v1/render?format=png | @spot.f3.toml",
]

UPLOADS = [
    *each("render?format=png | @", PICTURES),
    *each("location | @", [*PICTURES, "spot.kfr", "spot.f3.toml", "ship.kfr", "rust.toml"]),
    *each("location | ", ["location=@place.json", "palette-file=@shiny.kfp"]),
    *each("location?format=", ["kfr | @slopes.png", "f3 | @ship.png"]),
    *each(f"render?{SIZE}&format=npy | @", ["ship.kfr", "rust.toml"]),
    *fixed(f"render?{VALLEY} | palette-file=@volcano.map", f"movie?{TOUR} | keyframes=@tour.json"),
    f"render?{VALLEY}&iterations=300 | palette-file=@shiny.kfp",
    "render?width=24&height=16&palette=ink | location=@styled.png",
    f"render?{SIZE}&format=npy | @spot.kfr",
    "render?format=npy | @spot.f3.toml",
    "render | Content-Type: application/x-www-form-urlencoded | @form",
    "render | Content-Type: application/json | @render.json",
    "movie?seconds=1&fps=2 | @julia.png",
    "minibrot?re=-1.76&im=0 | @home.png",
    "distance | Content-Type: application/json | @distance.json",
    *each("distance?", [
        "columns=x,y | @points.csv", "columns=1,0&format=csv | @points.csv",
        "header=on | @plain.csv", "header=off | @plain.csv", "format=json | @spreadsheet.csv",
        "metric=haversine | @cities.tsv", "format=csv | @rows.json", "k=1 | @f32.npy",
        "columns=1- | @frame.csv", "comments=off&columns=X | @hashes.csv",
        "encoding=utf-16 | @unicode.txt", "format=json | @plain.csv.gz",
        "columns=x,y | a=@points.csv | b=@swapped.csv"]),
    "matmul | a=@f32.npy | b=@fortran.npy",
    "matmul?header=off&columns=1,0 | a=@plain.csv | b=@plain.csv",
    "saxpy?alpha=3&header=off&columns=1,0&format=csv | a=@plain.csv | b=@plain.csv",
]

REFUSALS = [
    *each("GET /v1/render?", [
        "widht=5", "width=0", "width=5&width=6", "span=-1", "re=x", "palette=none", "samples=9",
        "span=1&zoom=2", "crop=0,0,9999,1", "bailout=1", "width=1000000&height=1000000",
        "formula=none", "coloring=none", "format=jpeg&bits=16", "stretch=0,0"]),
    *each("GET /v1/", [
        "tiles/1/5/0.png", "jobs/none", "nothing", "distance", f"distance?{PAIR}&k=99",
        f"matmul?{PAIR}", f"movie?{CLIP}&format=png", "jobs?limit=0", "matrices/none",
        "distance?a=stored:none", "tiles/1/0/0.png?stretch=auto", "minibrot?re=3&span=0.1"]),
    "DELETE /v1/render",
    "POST /v1/distance | @points.csv",
    "POST /v1/location | @plain.csv",
    "POST /v1/jobs/render?width=0",
    f"POST /v1/render?{SIZE} | Origin: https://other.example",
    "GET /v1/devices | Host: other.example",
]

JOBS = [
    *(f"POST /v1/jobs/{work} && GET JOB?wait=50 && GET JOB/result?wait=50 && DELETE JOB && GET JOB"
      for work in [*fixed(f"render?{VALLEY}", f"movie?{CLIP}"),
                   "distance?columns=x,y | @points.csv",
                   "matmul | a=@plain.csv | b=@plain.csv", f"saxpy?{POINTS}&b=random:9x5"]),
    f"POST /v1/jobs/distance?{POINTS} && GET JOB/result?wait=50&name=near && GET JOB/params",
    f"POST /v1/jobs/distance?{PAIR} && GET JOB/result?wait=50 | Range: bytes=9-99"
    " && GET JOB/result | Range: bytes=9-99 | If-Range: \"another\""
    " && GET JOB/result | Range: bytes=9999- && HEAD JOB/result && POST JOB/cancel",
    f"POST /v1/jobs/render?{ENDLESS} && GET JOB/result && DELETE JOB && POST JOB/cancel"
    " && GET JOB/result && GET /v1/jobs?limit=1 && DELETE JOB",
]

MATRICES = [
    *(f"PUT /v1/matrices/m{upload} && GET /v1/matrices && GET /v1/matrices/m && {use}"
      " && DELETE /v1/matrices/m && GET /v1/matrices/m" for upload, use in [
          (" | @f32.npy", "GET /v1/distance?a=stored:m&k=2"),
          (" | @plain.csv", "GET /v1/matmul?a=stored:m&b=stored:m&format=json"),
          ("?columns=x,y&dtype=f32 | @points.csv", "POST /v1/distance?b=stored:m | @swapped.csv")]),
    "PUT /v1/matrices/r | @plain.csv && PUT /v1/matrices/r | @f32.npy && GET /v1/matrices/r"
    " && GET /v1/matrices/r | If-None-Match: ETAG && GET /v1/matrices/r | Range: bytes=128-"
    " && POST /v1/jobs/saxpy?a=stored:r&b=stored:r && DELETE /v1/matrices/r"
    " && GET JOB/result?wait=50",
    "PUT /v1/matrices/.hidden | @plain.csv",
]

HOME, TILE = fixed(f"render?{SIZE}", "tiles/1/0/1.png?iterations=99")

# A server's settings, and the requests that it gets.
SERVERS = {
    "plain": ({}, [
        *each("GET /v1/", OPERATIONS), *each("POST /v1/", UPLOADS), *REFUSALS, *JOBS,
        *AUTOMATIC_REQUESTS,
        *each("GET /", ["", "healthz", "readyz", "metrics", "v1/devices", "v1/palettes",
                        "v1/formulas", "v1/openapi.json"]),
        f"HEAD /v1/{HOME}",
        f"GET /v1/{TILE} && GET /v1/{TILE} | If-None-Match: ETAG",
        f"GET /v1/{HOME} | Sec-Fetch-Site: cross-site"]),
    "storing": ({}, MATRICES),
    "guarded": ({"token_file": "token", "public_tiles": "on", "base_path": "/fractals",
                 "cors_origins": "https://maps.example"}, [
        *each("GET /fractals/", ["", "healthz", "v1/palettes", f"v1/{TILE}", "metrics"]),
        f"GET /fractals/v1/{HOME} | {TOKEN}",
        f"GET /v1/{HOME} | {TOKEN}",
        f"GET /v1/{HOME} | {TOKEN}x",
        f"POST /v1/{HOME} | {TOKEN} | Origin: https://maps.example",
        "OPTIONS /v1/render | Origin: https://maps.example | Access-Control-Request-Method: POST"]),
    "limited": ({"max_pixels": 2000, "max_digits": 50, "max_iterations": 5000, "max_upload": "200",
                 "max_result": "1K", "max_seconds": 1, "allowed_hosts": "gpu.example"}, [
        *each("GET /v1/render?", ["width=50&height=41", f"{SIZE}&span=1e-51",
                                  f"{SIZE}&iterations=5001"]),
        "GET /v1/distance?a=random:40x1",
        "POST /v1/render | @seahorse.png",
        "GET /healthz | Host: gpu.example"]),
}

SETTINGS = {
    "listen": "[::1]:9000", "devices": "cpu,cpu", "state-dir": "/var/lib/mandeld", "node": "gpu1",
    "log-level": "debug", "token-file": "token", "allow-no-token": "on", "public-tiles": "on",
    "allowed-hosts": "a.example,b.example", "cors-origins": "*", "base-path": "/fractals",
    "max-pixels": "1000000", "max-digits": "500", "max-iterations": "100000", "max-upload": "1M",
    "max-result": "2G", "max-memory": "1G", "max-queue": "64", "max-seconds": "5m",
    "max-disk": "1T", "job-retention": "2d", "max-connections": "100", "client-timeout": "10",
    "min-rate": "1K", "drain-seconds": "5", "hang-seconds": "1h", "default-precision": "fast",
    "orbit-engine": "gmp", "orbit-threads": "1", "max-public-queue": "8",
    "max-public-seconds": "10",
}
FILES["mandeld.conf"] = "".join(f"{key} = {value}\n" for key, value in SETTINGS.items()).encode()

FIXED = "iterations=500 cycle=90"
DEFAULT_SETTINGS = "check-config --node n --state-dir /s"
AUTOMATIC_COMMANDS = [
    f"render {words(VALLEY)} -o out.png",
    f"movie {words(CLIP)} frames=1-2 -o out%03d.png",
    f"location {words(VALLEY)} -o out.kfr",
]
AUTOMATIC = {*AUTOMATIC_REQUESTS, *AUTOMATIC_COMMANDS}

# Variables come first, as in a shell, and ` && ` joins commands. An operation gets --devices.
COMMANDS = [
    "--help",
    *(f"{name} --help" for name in "serve check-config devices probe split join render movie "
                                   "distance matmul saxpy minibrot location".split()),
    DEFAULT_SETTINGS,
    "check-config --config mandeld.conf",
    "check-config " + " ".join(f"--{key} {value}" for key, value in SETTINGS.items()),
    " ".join(f"MANDELD_{key.upper().replace('-', '_')}={value}" for key, value in SETTINGS.items())
    + " check-config",
    "MANDELD_CONFIG=mandeld.conf MANDELD_NODE=b MANDELD_MAX_QUEUE=7 check-config --max-queue=9",
    "check-config --max-queue many",
    "check-config --listen 0.0.0.0:1",
    "devices --devices cpu",
    "probe --devices cpu --millions 1",
    "nothing",
    *AUTOMATIC_COMMANDS,
    *(f"render {words(VALLEY)} {FIXED} -o out.{kind}" for kind in ("png", "jpg", "exr")),
    *(f"render {words(VALLEY)} {FIXED} crop=0,0,48,16 -o a.{kind}"
      f" && render {words(VALLEY)} {FIXED} crop=0,16,48,16 -o b.{kind}"
      f" && join parts=a.{kind},b.{kind} -o out.{kind}" for kind in ("jpg", "exr")),
    f"render {words(VALLEY)} {FIXED} palette-file=volcano.map -o out.png",
    f"render {words(DEEP)} {FIXED} --orbit-engine gmp --orbit-threads 1 -o out.png",
    "render --width 48 --height=32 iterations=99 field=smooth --output out.npy",
    "render location=julia.png -o out.dat",
    "render width=0 -o out.png",
    f"render {words(SIZE)} -o missing/out.png",
    f"movie {words(CLIP)} {FIXED} frames=1-2 -o out%03d.png",
    f"movie {words(CLIP)} {FIXED} crf=30 -o out.mp4",
    f"movie {words(TOUR)} {FIXED} keyframes=tour.json -o out.y4m",
    f"movie {words(CLIP)} {FIXED} frames=0-1 -o a.y4m"
    f" && movie {words(CLIP)} {FIXED} frames=2-3 -o b.y4m && join parts=a.y4m,b.y4m -o out.y4m",
    "join parts=top.png,bottom.png output=out.png",
    "join parts=bottom.png,top.png -o out.png",
    "split parts=3 width=4000 height=3000",
    "split parts=4 format=mp4 seconds=2 fps=25 from-span=3 crf=20",
    "distance a=points.csv columns=x,y -o out.csv",
    "matmul a=f32.npy b=fortran.npy -o out.json",
    "saxpy a=plain.csv b=plain.csv alpha=0.5 format=csv -o -",
    "minibrot re=-1.76 span=0.1",
    "location location=styled.png",
    "location spot.kfr",
    "location styled.png -o out.f3.toml",
]
