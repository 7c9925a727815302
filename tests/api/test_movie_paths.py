"""Directing a movie: ease, hold, spin, drift and keyframes. Each frame's query says where it is."""

import io
import json
import urllib.parse
from decimal import Decimal, localcontext

import numpy as np
import pytest
from PIL import Image

from harness import DEVICES, operate, picture_of, pixels_of, run, wait_until
from wire import Wire, head, metrics

SMALL = dict(width=24, height=16, iterations=400, cycle=20)
ZOOM = SMALL | dict(re=0, im=1, span="1e-6", seconds=4, fps=10)
KEYS = [
    dict(at=0, re="0", im="1", span="1e-40"),
    dict(at=4, re="-2", im="0", span="1e-60", rotate=90, offset=0.5),
    dict(at=5, span="1e-70"),
    dict(at=6, re="-1." + "9" * 70 + "8", span="1e-80", rotate=120),
    dict(at=7.5, re="-0.75", span=3),
]
TOUR = SMALL | dict(keyframes=json.dumps(KEYS), fps=40)


def query_of(png):
    return dict(urllib.parse.parse_qsl(Image.open(io.BytesIO(png)).info["mandeld"]))


def frames_in(folder, params):
    words = [f"{name}={value}" for name, value in params.items()]
    done = run("movie", *words, "--devices", DEVICES, "-o", folder / "%04d.png")
    assert done.returncode == 0, done.stderr
    return [path.read_bytes() for path in sorted(folder.glob("*.png"))]


def column(frames, name, read=float):
    return np.array([read(query_of(frame)[name]) for frame in frames])


def log_spans(frames):
    return column(frames, "span", lambda span: float(Decimal(span).ln()))


def assert_is_render(daemon, frame, query):
    alone = daemon.get("/v1/render", **query).ok().pixels().astype(int)
    assert np.mean(np.abs(alone - pixels_of(frame)) > 1) < 0.02  # unstable pixels


# ---- What frames may not borrow from the deepest ----

def test_the_real_axis_is_inside_only_in_frames_that_end_before_the_tip(daemon):
    view = dict(re="-1.99999999999999999999", im=0, iterations=500, cycle=20, width=33, height=9)
    frame = daemon.get("/v1/movie", span="1e-30", from_span="1e-15", seconds=1, format="png",
                       frames=0, **view).ok().pixels()
    assert frame[4].any(axis=1).sum() == 16
    assert np.array_equal(frame, daemon.get("/v1/render", span="1e-15", **view).ok().pixels())


@pytest.mark.parametrize("bbox, anchor", [
    (f"-1e-50,0.{'9' * 29},1e-50,1.{'0' * 28}1", "1e-28,1"),
    (f"-1e-29,0.{'9' * 50},1e-29,1.{'0' * 49}1", f"0,1.{'0' * 27}1"),
])
def test_an_anchor_must_be_near_along_the_narrow_side_of_a_bbox(daemon, bbox, anchor):
    view = dict(bbox=bbox, width=9, height=9, iterations=500, format="npy")
    counts = daemon.get("/v1/render", anchor=anchor, **view).ok().array()
    assert np.array_equal(counts, daemon.get("/v1/render", **view).ok().array())
    assert counts[counts > 0].max() > 135


@pytest.mark.parametrize("view, precision", [
    (dict(re=0, im=1, span="1e-30"), "perturb32"),
    (dict(julia="0,1", re=0, im=0, span="3e-12", anchor="1e-10,1e-10", width=1920, height=1080,
          crop="0,0,8,8"), "perturb"),
])
def test_each_frame_checks_fast_as_render_does(daemon, view, precision):
    view = SMALL | view | dict(precision="fast")
    frame = daemon.get("/v1/movie", seconds=1, fps=2, frames=1, format="png", **view).ok().body
    assert query_of(frame)["precision"] == precision
    assert picture_of(frame) == picture_of(daemon.get("/v1/render", **view).ok().body)


# ---- Straight zooms ----

def test_a_zoom_eases_holds_spins_and_drifts(daemon, tmp_path):
    frames = frames_in(tmp_path, ZOOM | dict(ease=1, hold=0.5, spin=20, drift=-0.25, rotate=5))
    assert len(frames) == 40 and query_of(frames[0])["span"] == "4"
    named = SMALL | dict(re=0, im=1, span="1e-6", rotate=5)
    last = picture_of(daemon.get("/v1/render", **named).ok().body)
    assert set(map(picture_of, frames[34:])) == {last} != {picture_of(frames[30])}

    speed = np.diff(log_spans(frames))
    speed /= speed[17]
    assert np.allclose(speed[10:24], 1) and max(speed[0], speed[33]) < 0.02
    assert np.abs(np.diff(speed)).max() < 0.16
    assert np.allclose(np.diff(column(frames, "rotate")), speed * 2)
    assert np.allclose(np.diff(column(frames, "offset")), speed * -0.025)
    assert_is_render(daemon, frames[20], query_of(frames[20]))


def test_a_spin_turns_a_stretched_picture_without_skewing_it(daemon):
    view = SMALL | dict(formula="burning-ship", re=-1.75, im=-0.03, span=0.1, stretch="3,20",
                        width=24, height=24)
    first = daemon.get("/v1/movie", from_span=0.1, seconds=2, fps=1, spin=90, format="png",
                       frames=0, **view).ok()
    last = daemon.get("/v1/render", **view).ok().pixels()
    assert np.mean(np.rot90(last) != first.pixels()) < 0.03
    assert_is_render(daemon, first.body, query_of(first.body))


SHIP = dict(formula="burning-ship,mandelbrot", re="-1.71137567932973121892975715873", im=0,
            span="1.338e-9", stretch="89.986,-90")


def factors(frames):
    return np.array([float(query_of(frame).get("stretch", "1").split(",")[0]) for frame in frames])


@pytest.mark.parametrize("path", [
    SHIP | dict(seconds=1), SHIP | dict(seconds=1, stretch="auto"),
    dict(keyframes=json.dumps([dict(at=0, re=SHIP["re"], span=4, stretch="1,0"),
                               dict(at=0.99) | SHIP])),
], ids=["zoom", "auto", "tour"])
def test_a_zoom_to_a_skewed_place_opens_on_the_whole_set(daemon, tmp_path, path):
    frames = frames_in(tmp_path, SMALL | path | dict(fps=100))
    named = SMALL | SHIP | dict(stretch=path.get("stretch", SHIP["stretch"]))
    assert_is_render(daemon, frames[0], named | dict(span=4, stretch="1,0"))
    assert_is_render(daemon, frames[-1], named)
    assert_is_render(daemon, frames[70], query_of(frames[70]))
    alone = [daemon.get("/v1/render", **query_of(frame) | dict(stretch="auto")).ok().body
             for frame in frames[10::10]]
    assert np.abs(np.log(factors(frames[10::10]) / factors(alone))).mean() < np.log(1.6)
    assert np.all(np.abs(np.diff(np.log(factors(frames)))) <= 1e-9 - np.diff(log_spans(frames)))


def test_a_stretch_holds_where_no_place_is_skewed(tmp_path):
    assert set(factors(frames_in(tmp_path, ZOOM | dict(fps=1, stretch="3,20")))) == {3}


# ---- Tours ----

@pytest.fixture(scope="module")
def tour(tmp_path_factory):
    return frames_in(tmp_path_factory.mktemp("tour"), TOUR)


def test_each_key_is_met_at_its_time(daemon, tour):
    assert len(tour) == 301
    view = {}
    for key in KEYS:
        view |= key
        frame = tour[int(view.pop("at") * 40)]
        query, close = query_of(frame), Decimal(view["span"]) / 10**9
        assert all(abs(Decimal(query[name]) - Decimal(value)) < close
                   for name, value in view.items())
        assert_is_render(daemon, frame, SMALL | view)
    for frame in tour[7::31]:
        assert_is_render(daemon, frame, query_of(frame))


def test_speed_is_continuous_and_passes_keys_on_the_way(tour, tmp_path):
    speed = np.diff(log_spans(tour))
    assert np.abs(np.diff(speed))[np.r_[0:70, 90:290]].max() < 0.15 * np.abs(speed).max()
    assert max(abs(speed[0]), abs(speed[-1]), abs(speed[239])) < 0.03 * np.abs(speed).max()

    frames = frames_in(tmp_path, TOUR | dict(fps=4000, frames="19999-20001"))
    before, after = np.diff(log_spans(frames))
    assert before < -0.003 and abs(after / before - 1) < 0.01


def test_the_camera_backs_out_until_the_goal_is_in_view_and_keeps_it_there(tour):
    leg = tour[:161]
    with localcontext(prec=200):
        re, im, span = (column(leg, name, Decimal) for name in ("re", "im", "span"))
        away = (((re + 2)**2 + im**2) / span**2).astype(float)**0.5
    top = span.argmax()
    assert 1 < span[top] < 5 and away[top + 1:].max() < 0.5 and away[-1] == 0
    assert np.diff(away).max() < 1e-9


def test_limits_and_colours_follow_without_a_jump(tmp_path):
    keys = [dict(at=3, re=-0.75, im=0.0006, span=1e-9), dict(at=9, re=0, im=1, span=1e-200)]
    frames = frames_in(tmp_path, dict(width=4, height=4, keyframes=json.dumps(keys), fps=10))
    assert query_of(frames[0])["span"] == "2.5"
    limits = column(frames, "iterations", lambda limit: int(limit.removeprefix("auto:")))
    cycles = column(frames, "cycle")
    assert limits[30] > np.pi / 0.0006 and limits.min() < limits[30] / 2
    assert np.abs(np.diff(np.log(limits))).max() < 0.05
    assert np.abs(np.diff(np.log(cycles**-0.5))).max() < np.log(1.251)  # as the zoom is quick


def test_a_julia_constant_moves(daemon, tmp_path):
    keys = [dict(at=0, julia="-0.8,0.156", re=0), dict(at=1, julia=[-0.4, 0.6])]
    frames = frames_in(tmp_path, SMALL | dict(keyframes=json.dumps(keys), fps=2))
    for frame, julia in zip(frames, ["-0.8,0.156", "-0.6,0.378", "-0.4,0.6"], strict=True):
        assert_is_render(daemon, frame, SMALL | dict(re=0, julia=julia))


STRAIGHT = SMALL | dict(re=0, im=1, fps=10, keyframes=json.dumps([
    dict(at=0, span=4), dict(at=2, zoom=2**8), dict(at=4, zoom=2**64), dict(at=6, zoom=2**48)]))


def test_a_steady_leg_has_one_rate(tmp_path):
    spans = log_spans(frames_in(tmp_path, STRAIGHT | dict(pace="steady")))
    assert np.allclose(np.diff(spans) * -10 / np.log(2), np.repeat([4, 28, -8], 20))


def test_ease_blends_steady_rates_and_still_meets_the_keys(tmp_path):
    spans = log_spans(frames_in(tmp_path, STRAIGHT | dict(pace="steady", ease=0.8, fps=40)))
    assert np.allclose((spans[0] - spans[::80]) / np.log(2), [0, 8, 64, 48])
    rates = np.diff(spans)
    for steady in rates[32:64], rates[96:144], rates[176:208]:
        assert np.allclose(steady, steady[0])
    assert max(abs(rates[0]), abs(rates[-1]), np.abs(np.diff(rates)).max() / 10) < 0.01


def test_a_stretch_changes_evenly_from_key_to_key(tmp_path):
    keys = [dict(at=0, stretch="4,0"), dict(at=1, stretch="4,90"), dict(at=2, rotate=30)]
    frames = frames_in(tmp_path, SMALL | dict(keyframes=json.dumps(keys), pace="steady", fps=4))
    assert np.allclose(factors(frames), [4, 2, 1, 2, 4, 4, 4, 4, 4])
    assert query_of(frames[-1])["stretch"] == "4,60"


def test_what_minibrot_and_location_print_are_keys(daemon):
    found = daemon.get("/v1/minibrot", formula="burning-ship", re=-1.77, im=0, span=0.1,
                       flip="on").ok().json()
    saved = daemon.get("/v1/location", re=-1.7, im=0.02, zoom=50, rotate=9, stretch="2,5",
                       palette="moss").ok().json()
    keys = json.dumps([saved | dict(at=1), found | dict(at=2)])
    del found["period"], saved["palette"]
    for frame, view in (1, saved | dict(formula="burning-ship", flip="on")), (2, found):
        reply = daemon.get("/v1/movie", keyframes=keys, fps=1, frames=frame, format="png", **SMALL)
        assert_is_render(daemon, reply.ok().body, SMALL | view)
        assert reply.headers["Mandeld-Ignored"] == "palette"


@pytest.mark.parametrize("frame", [7, 31, 52])
def test_keys_at_one_centre_can_be_resampled(daemon, frame):
    def pixels(**params):
        reply = daemon.get("/v1/movie", format="png", frames=frame, spin=9, **STRAIGHT | params)
        return reply.ok().pixels().astype(float)

    fine = pixels(samples=8)
    assert np.square(pixels(resample="on") - fine).mean() < np.square(pixels() - fine).mean() / 2


def test_the_strips_of_keys_at_one_centre_are_those_of_the_zoom(daemon):
    strips = SMALL | dict(re="-0.743643887037151", im="0.13182590420533", projection="exponential")
    keys = json.dumps([dict(at=0, span=1), dict(at=1, span=4), dict(at=2, span=0.01), dict(at=3)])
    assert (daemon.get("/v1/movie", keyframes=keys, **strips).ok().body ==
            daemon.get("/v1/movie", span=0.01, **strips).ok().body)


def test_each_place_has_one_orbit(start_daemon):
    daemon = start_daemon()
    daemon.get("/v1/movie", **TOUR | dict(fps=10)).ok()
    assert "\nmandeld_orbit_cache_misses_total 2\n" in daemon.get("/metrics").body.decode()


def test_keys_come_as_text_a_file_or_a_json_array(daemon, tmp_path):
    params = SMALL | dict(fps=2)
    expected = daemon.get("/v1/movie", keyframes=json.dumps(KEYS), **params).ok().body
    saved = b"\xef\xbb\xbf" + json.dumps(KEYS, indent=2).replace("\n", "\r\n").encode()
    (tmp_path / "keys.json").write_bytes(saved)
    assert operate("movie", keyframes=tmp_path / "keys.json", **params) == expected
    assert daemon.post_json("/v1/movie", dict(keyframes=KEYS) | params).ok().body == expected
    job = daemon.post_json("/v1/jobs/movie", dict(keyframes=KEYS) | params).ok().headers["Location"]
    assert daemon.get(job, wait=50).json()["state"] == "done"
    assert daemon.get(f"{job}/result").ok().body == expected


@pytest.mark.parametrize("keys, status, words", [
    ('{"at":1}', 400, "expected an array"), ("[]", 400, "above 0"), ('[{"at":1}', 400, "cut short"),
    ('[{"at":1},2]', 400, "key 2: expected"), ('[{"span":1}]', 400, "key 1: at is missing"),
    ('[{"at":2},{"at":2}]', 400, "key 2: at must be later"), ('[{"at":-1}]', 400, "key 1: at"),
    ('[{"at":1,"spam":1}]', 400, "key 1: 'spam'"), ('[{"at":1,"span":0}]', 400, "key 1: span"),
    ('[{"at":1,"re":null}]', 400, "key 1: re"), ('[{"at":1,"im":[1]}]', 400, "key 1: im"),
    ('[{"at":1,"formula":"celtic"},{"at":2,"formula":"tricorn"}]', 400, "one formula"),
    ('[{"at":1,"span":1,"zoom":2}]', 400, "key 1: span and zoom"),
    ('[{"at":1,"at":2}]', 400, "at is given twice"),
    ('[{"at":0,"julia":[1]}]', 400, "key 1: julia"),
    ('[{"at":1,"julia":"0,1"}]', 400, "key 1: julia must be given from the start"),
    ('[{"at":1,"span":1e-9999999}]', 422, "key 1: span"), ('[{"at":1e300}]', 422, "frames"),
    ('[{"at":0,"offset":-1e308},{"at":1,"offset":1e308}]', 400, "key 2: offset"),
    ('[{"at":1,"rotate":1e308},{"at":2,"rotate":-1e308}]', 400, "key 2: rotate"),
    pytest.param(json.dumps([dict(at=i) for i in range(257)]), 422, "at most 256", id="many"),
])
def test_bad_keys_are_named(daemon, keys, status, words):
    assert words in daemon.post_json("/v1/movie", dict(keyframes=keys)).problem(status)


@pytest.mark.parametrize("params, words", [
    (dict(ease=4, hold=3), "ease=4"), (dict(keyframes='[{"at":1}]', seconds=3), "seconds cannot"),
    (dict(keyframes='[{"at":1,"im":1}]', resample="on"), "one centre"),
    (SHIP | dict(resample="on"), "cannot follow a stretch"),
    (dict(keyframes='[{"at":1,"re":0}]', projection="exponential"), "one centre"),
    (dict(keyframes='[{"at":1}]', ease=1), "pace=steady"),
    (dict(projection="exponential", spin=1), "spin cannot"),
    (dict(resample="on", bbox="0,0,1,1"), "square pixels"),
])
def test_what_cannot_go_together_is_named(daemon, params, words):
    assert words in daemon.get("/v1/movie", **params).problem(400)


# ---- Parts ----

@pytest.mark.parametrize("params", [
    ZOOM | dict(ease=1, hold=1, spin=9, drift=1),
    TOUR | dict(fps=3, iterations="auto", cycle="auto"),
    ZOOM | dict(resample="on", span=0.1, fps=2, spin=9, iterations="auto", cycle="auto"),
    SMALL | dict(projection="exponential", span=0.01),
    STRAIGHT | dict(resample="on", fps=2, pace="steady", iterations="auto", bits=10),
], ids=["eased", "tour", "resampled", "strips", "resampled tour"])
def test_parts_join_into_the_whole(daemon, tmp_path, params):
    words = [f"{name}={value}" for name, value in params.items()]
    ranges = run("split", "format=y4m", "parts=3", *words).stdout.decode().split()
    for i, each in enumerate(ranges):
        part = daemon.get("/v1/movie", frames=each.removeprefix("frames="), **params)
        (tmp_path / f"{i}.y4m").write_bytes(part.ok().body)
    assert run("join", "parts=0.y4m,1.y4m,2.y4m", "-o", "all.y4m", cwd=tmp_path).returncode == 0
    assert (tmp_path / "all.y4m").read_bytes() == daemon.get("/v1/movie", **params).ok().body


# Each key has six numbers of 660 kB, and is deeper than the one before.
LONG_TOUR = json.dumps([dict(at=key, span=f"1e-{99744 + key}") for key in range(256)]).encode()
DEEP_JULIA = "/v1/movie?formula=mandelbrot:16&julia=0.3,0.1&re=0.1&im=0.7&width=8&height=8"


def test_a_tours_coordinates_are_counted_and_reading_them_can_be_cancelled(start_daemon):
    daemon = start_daemon(max_memory="4G")
    body = b"keyframes=" + urllib.parse.quote(LONG_TOUR).encode()
    headers = "Content-Type: application/x-www-form-urlencoded", f"Content-Length: {len(body)}"
    with Wire(daemon, head("POST", DEEP_JULIA, *headers) + body):
        wait_until(lambda: metrics(daemon)["memory_bytes"] > 8 << 20)
    wait_until(lambda: metrics(daemon)["memory_bytes"] < 1 << 20)
    assert metrics(daemon)["orbit_cache_misses_total"] == 0


def test_a_tour_whose_coordinates_never_fit_is_refused(start_daemon):
    reply = start_daemon(max_memory="24M").post_files(DEEP_JULIA, dict(keyframes=LONG_TOUR))
    assert "half of max-memory" in reply.problem(422)
