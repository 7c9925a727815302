"""Requests and commands over every route, parameter, flag and key of the release.

A request is `METHOD TARGET`, then ` | ` before each header and each file of the body: `@FILE` is
the whole body, and `NAME=@FILE` a multipart field. Requests joined by ` && ` are sent in turn, and
JOB stands for the last `Location`. Commands run in a folder that holds FILES.
"""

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

# The PNGs in saved/, as the release wrote them.
PICTURES = {
    "home.png": SIZE,
    "styled.png": f"{VALLEY}&rotate=30&flip=on&samples=2&shading=relief&palette=000000,ff8800"
                  "&offset=0.25&curve=linear&cycle=33.3333&bailout=100&dpi=300&compression=small",
    "julia.png": f"julia=-0.8,0.156&re=0&zoom=2&coloring=bands&palette=ember&{SIZE}",
    "box.png": f"bbox=-2,-1,1,1.5&shading=distance&shortcuts=off&iterations=99&{SIZE}",
    "seahorse.png": SEAHORSE,
    "deep.png": f"{DEEP}&anchor=1e-41,1",
    "top.png": f"{VALLEY}&crop=0,0,48,16",
    "bottom.png": f"{VALLEY}&crop=0,16,48,16",
}

FILES = {path.name: path.read_bytes() for path in SAVED.glob("*.png")} | {
    "token": b"release-token-0123456789\n",
    "points.csv": b"x,y,name\n0,0,a\n3,4,b\n6,8.5,c\n",
    "plain.csv": b"1,2\n3,4\n",
    "spreadsheet.csv": b"\xef\xbb\xbfx;y\r\n1,5;2\r\n# left out\r\n3;NA\r\n",
    "cities.tsv": b"48.8566\t2.3522\n52.52\t13.405\n-33.87\t151.21\n",
    "rows.json": b"[[1, 2], [3, null], [true, 0.5]]",
    "f32.npy": npy_of(np.arange(12, dtype="<f4").reshape(4, 3)),
    "fortran.npy": npy_of(np.asfortranarray(np.arange(6, dtype=">i2").reshape(3, 2))),
    "form": SIZE.encode(),
    "render.json": b'{"width": 48, "height": 32, "crop": [1, 2, 9, 8], "span": null, "flip": true}',
    "distance.json": b'{"a": [[0, 0], [3, 4]]}',
    "spot.kfr": b"Re: -0.745\r\nIm: 0.113\r\nZoom: 200\r\nIterations: 500\r\nRotateAngle: 20\r\n",
    "spot.f3.toml": b'location.real = "-0.745"\nlocation.imag = "0.113"\nlocation.zoom = "200"\n'
                    b"bailout.iterations = 500\nimage.width = 48\nimage.height = 32\n",
}

PALETTES = "default ember glacier aurora orchid moss copper sorbet ink gray hue".split()
METRICS = "euclidean sqeuclidean cityblock chebyshev minkowski cosine correlation hamming".split()
STYLES = ["", "&samples=3", "&coloring=bands", "&shading=distance", "&shading=relief",
          "&rotate=37.5&flip=on", "&shortcuts=off&iterations=1500", "&bailout=2",
          "&format=npy", "&format=npy&field=smooth", "&format=npy&field=distance"]


def each(start, ends):
    return [start + end for end in ends]


OPERATIONS = [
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
    *each(f"movie?{CLIP}", [
        "", "&from-span=0.001", "&frames=1-2", "&frames=2&format=png", "&iterations=200&cycle=20",
        "&samples=2&shading=relief&palette=moss&rotate=10&flip=on&offset=0.5&curve=linear",
        "&julia=-0.8,0.156&bailout=4&coloring=bands&precision=f64&shortcuts=off&iterations=99",
        "&crop=2,2,16,8&frames=0&format=png&dpi=72&compression=small"]),
    f"movie?{DEEP}&from-span=1e-30&seconds=1&fps=3&frames=1&format=png&iterations=500&cycle=20",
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
    *each("minibrot?", ["re=-1.76&span=0.1", "bbox=-0.18,1.02,-0.14,1.05&iterations=50",
                        "re=-1.76&zoom=40&width=64&height=48&rotate=10&flip=on"]),
    *each("tiles/", [
        "0/0/0.png", "3/2/3.png?palette=hue&cycle=30&offset=0.1&curve=linear&coloring=bands",
        "2/1/1.png?julia=-0.8,0.156&iterations=99&bailout=4&shading=relief&samples=2",
        "20/655360/262144.png?shortcuts=off&iterations=200&precision=f64",
        f"70/{5 << 67}/{1 << 68}.png?iterations=300"]),
]

UPLOADS = [
    *each("render?format=png | @", PICTURES),
    *each("location | @", [*PICTURES, "spot.kfr", "spot.f3.toml"]),
    "render?width=24&height=16&palette=ink | location=@styled.png",
    f"render?{SIZE}&format=npy | @spot.kfr",
    "render?format=npy | @spot.f3.toml",
    "render | Content-Type: application/x-www-form-urlencoded | @form",
    "render | Content-Type: application/json | @render.json",
    "movie?seconds=1&fps=2 | @seahorse.png",
    "minibrot?re=-1.76&im=0 | @home.png",
    "distance | Content-Type: application/json | @distance.json",
    *each("distance?", [
        "columns=x,y | @points.csv", "columns=1,0&format=csv | @points.csv",
        "header=on | @plain.csv", "header=off | @plain.csv", "format=json | @spreadsheet.csv",
        "metric=haversine | @cities.tsv", "format=csv | @rows.json", "k=1 | @f32.npy"]),
    "matmul | a=@f32.npy | b=@fortran.npy",
    "matmul?header=off&columns=1,0 | a=@plain.csv | b=@plain.csv",
    "saxpy?alpha=3&header=off&columns=1,0&format=csv | a=@plain.csv | b=@plain.csv",
]

REFUSALS = [
    *each("GET /v1/render?", [
        "widht=5", "width=0", "width=5&width=6", "span=-1", "re=x", "palette=none", "samples=9",
        "span=1&zoom=2", "crop=0,0,9999,1", "bailout=1", "width=1000000&height=1000000"]),
    *each("GET /v1/", [
        "tiles/1/5/0.png", "jobs/none", "nothing", "distance", f"distance?{PAIR}&k=99",
        f"matmul?{PAIR}", f"movie?{CLIP}&format=png", "jobs?limit=0"]),
    "DELETE /v1/render",
    "POST /v1/distance | @points.csv",
    "POST /v1/location | @plain.csv",
    "POST /v1/jobs/render?width=0",
    f"POST /v1/render?{SIZE} | Origin: https://other.example",
    "GET /v1/devices | Host: other.example",
]

JOBS = [
    *(f"POST /v1/jobs/{work} && GET JOB?wait=50 && GET JOB/result?wait=50 && DELETE JOB && GET JOB"
      for work in [f"render?{VALLEY}", f"movie?{CLIP}", "distance?columns=x,y | @points.csv",
                   "matmul | a=@plain.csv | b=@plain.csv", f"saxpy?{POINTS}&b=random:9x5"]),
    f"POST /v1/jobs/distance?{PAIR} && GET JOB/result?wait=50 | Range: bytes=9-99"
    " && GET JOB/result | Range: bytes=9-99 | If-Range: \"another\""
    " && GET JOB/result | Range: bytes=9999- && HEAD JOB/result && POST JOB/cancel",
    f"POST /v1/jobs/render?{ENDLESS} && GET JOB/result && DELETE JOB && POST JOB/cancel"
    " && GET JOB/result && GET /v1/jobs?limit=1 && DELETE JOB",
]

# A server's settings, and the requests that it gets.
SERVERS = {
    "plain": ({}, [
        *each("GET /v1/", OPERATIONS), *each("POST /v1/", UPLOADS), *REFUSALS, *JOBS,
        *each("GET /", ["", "healthz", "readyz", "metrics", "v1/devices", "v1/palettes",
                        "v1/openapi.json"]),
        f"HEAD /v1/render?{SIZE}",
        "GET /v1/tiles/1/0/0.png && GET /v1/tiles/1/0/0.png | If-None-Match: ETAG",
        f"GET /v1/render?{SIZE} | Sec-Fetch-Site: cross-site"]),
    "guarded": ({"token_file": "token", "public_tiles": "on", "base_path": "/fractals",
                 "cors_origins": "https://maps.example"}, [
        *each("GET /fractals/", ["", "healthz", "v1/palettes", "v1/tiles/1/0/1.png", "metrics"]),
        f"GET /fractals/v1/render?{SIZE} | {TOKEN}",
        f"GET /v1/render?{SIZE} | {TOKEN}",
        f"GET /v1/render?{SIZE} | {TOKEN}x",
        f"POST /v1/render?{SIZE} | {TOKEN} | Origin: https://maps.example",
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
    "min-rate": "1K", "drain-seconds": "5", "hang-seconds": "1h",
}
FILES["mandeld.conf"] = "".join(f"{key} = {value}\n" for key, value in SETTINGS.items()).encode()


def words(query):
    return query.replace("&", " ")


# Variables come first, as in a shell, and ` && ` joins commands. An operation gets --devices.
COMMANDS = [
    "--help",
    *(f"{name} --help" for name in "serve check-config devices probe split join render movie "
                                   "distance matmul saxpy minibrot location".split()),
    "check-config --node n --state-dir /s",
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
    f"render {words(VALLEY)} -o out.png",
    "render --width 48 --height=32 field=smooth --output out.npy",
    "render location=julia.png -o out.dat",
    "render width=0 -o out.png",
    f"render {words(SIZE)} -o missing/out.png",
    f"movie {words(CLIP)} frames=1-2 -o out%03d.png",
    f"movie {words(CLIP)} frames=0-1 -o a.y4m && movie {words(CLIP)} frames=2-3 -o b.y4m"
    " && join parts=a.y4m,b.y4m -o out.y4m",
    "join parts=top.png,bottom.png output=out.png",
    "join parts=bottom.png,top.png -o out.png",
    "split parts=3 width=4000 height=3000",
    "split parts=4 format=mp4 seconds=2 fps=25 from-span=3 crf=20",
    "distance a=points.csv columns=x,y -o out.csv",
    "matmul a=f32.npy b=fortran.npy -o out.json",
    "saxpy a=plain.csv b=plain.csv alpha=0.5 format=csv -o -",
    "minibrot re=-1.76 span=0.1",
    "location location=styled.png",
]
