"""What `make install` and `make deb` leave, used with the checkout that built them gone."""

import os
import re
import shlex
import shutil
import subprocess
from types import SimpleNamespace

import pytest

from harness import BUILD, ROOT, operate, pixels_of, run
from jobs import SMALL, result_of, submit


def shell(*words, **options):
    """The output of a command, which must succeed."""
    done = subprocess.run(list(map(str, words)), text=True, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, **options)
    assert done.returncode == 0, done.stdout[-4000:]
    return done.stdout


def make(folder, *words):
    """Keeps the caller's options, but not its job server or its build folder."""
    env = {name: value for name, value in os.environ.items() if "MAKE" not in name}
    env["DPKG_DEB_COMPRESSOR_LEVEL"] = "0"
    return shell("make", "-C", folder, "BUILD=build", *words, env=env)


def files_under(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


def copy_checkout(to):
    """The files that git tracks. They keep their times, so that nothing is compiled again."""
    for name in shell("git", "ls-files", "-z", cwd=ROOT).split("\0")[:-1]:
        (to / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(ROOT / name, to / name)
    shutil.copytree(BUILD / "obj", to / "build/obj")
    for record in *BUILD.glob("options"), *BUILD.glob("cuda-archs"):
        shutil.copy2(record, to / "build")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A copy of the checkout, installed under `prefix` and packed into `deb`."""
    top = tmp_path_factory.mktemp("install")
    clone, prefix, unpacked = top / "clone", top / "prefix", top / "unpacked"
    copy_checkout(clone)
    make(clone, "install", f"PREFIX={prefix}")
    make(clone, "deb")
    deb = shutil.move(next(clone.glob("build/mandeld_*.deb")), top)
    moved = clone.rename(top / "moved")
    shell("dpkg-deb", "--extract", deb, unpacked)
    return SimpleNamespace(prefix=prefix, deb=deb, unpacked=unpacked, moved=moved)


@pytest.mark.parametrize("source", ["clone", "package"])
def test_it_renders_and_serves_the_viewer(built, source, start_daemon):
    root = built.prefix if source == "clone" else built.unpacked
    program, = root.glob("**/bin/mandeld")
    expected = pixels_of(operate("render", **SMALL))
    assert (pixels_of(operate("render", program=program, **SMALL)) == expected).all()

    daemon = start_daemon(program=program, config=root / "etc/mandeld/mandeld.conf")
    assert (result_of(daemon, submit(daemon, **SMALL)).pixels() == expected).all()
    script = re.search(r'<script[^>]* src="([^"]+)"', daemon.get("/").ok().body.decode())[1]
    assert "javascript" in daemon.get(f"/{script}").ok().headers["Content-Type"]


def test_the_package_depends_on_every_library_that_it_loads(built):
    field = shell("dpkg-deb", "--field", built.deb, "Depends")
    depends = set(re.findall(r"(?:^|[,|] )([^ ,\n]+)", field))
    headers = shell("objdump", "-p", built.unpacked / "usr/bin/mandeld")
    needed = re.findall(r"NEEDED +(\S+)", headers)
    assert len(needed) > 5 and "libopenblas0" in depends
    for library in needed:
        owners = re.findall(r"^[^:]+", shell("dpkg-query", "--search", f"*/{library}"), re.M)
        assert depends & set(owners), library


def test_the_package_keeps_the_configuration_and_belongs_to_root(built):
    assert shell("dpkg-deb", "--info", built.deb, "conffiles") == "/etc/mandeld/mandeld.conf\n"
    for entry in shell("dpkg-deb", "--contents", built.deb).splitlines():
        assert re.match(r"(drwxr-xr-x|-rwxr-xr-x|-rw-r--r--|lrwxrwxrwx) root/root", entry)


def test_every_example_is_installed_and_the_slurm_command_runs(built):
    for root in built.prefix, built.unpacked / "usr":
        examples = files_under(root / "share/doc/mandeld/examples")
        assert examples | {"mandeld-sbatch"} == files_under(ROOT / "config")
        assert "Usage" in shell(root / "bin/mandeld-sbatch", "--help")


def test_the_man_page_is_clean_and_complete_and_its_examples_run(built, tmp_path):
    page = shell("man", "--warnings", "--local-file", built.prefix / "share/man/man1/mandeld.1",
                 env=os.environ | {"LC_ALL": "C", "MANWIDTH": "200"})
    assert "warning:" not in page and f"{built.prefix}/etc/mandeld/token" in page
    entries = set(re.findall(r"^ {7}(\S+)", page, re.M))
    for command in "serve", "render", "distance":
        names = re.findall(r"^  (\S+)", run(command, "--help").stdout.decode(), re.M)
        assert names and set(names) <= entries

    examples = re.search(r"EXAMPLES\n(.*?)\n\n", page, re.S)[1].splitlines()
    for example in examples:
        shell(built.prefix / "bin/mandeld", *shlex.split(example)[1:], cwd=tmp_path)
    assert len(files_under(tmp_path)) == len(examples) > 0


def test_the_units_are_valid_and_confined(built):
    units = sorted((built.prefix / "lib/systemd/system").iterdir())
    assert len(units) == 3
    env = os.environ | {"MANPATH": str(built.prefix / "share/man")}
    assert shell("systemd-analyze", "verify", *units, env=env) == ""
    for unit in units:
        if unit.suffix == ".service":
            shell("systemd-analyze", "security", "--offline=true", "--threshold=24", unit)


def test_the_service_may_open_the_gpu_on_linux_and_under_wsl(built):
    unit = (built.prefix / "lib/systemd/system/mandeld.service").read_text()
    assert {"char-nvidia", "char-nvidia-uvm", "/dev/dxg"} <= set(
        re.findall(r"^DeviceAllow=(.*)", unit, re.M))


def test_set_up_installs_the_compiler_that_nvcc_calls():
    assert "g++" in make(ROOT, "--dry-run", "build-packages").split()


DESKTOPS, JETSONS = [75, 80, 86, 89, 90, 100, 103, 120, 121], [87, 110]


@pytest.fixture
def architectures(tmp_path, monkeypatch):
    """Those that make would compile for, and those of its PTX, given what nvidia-smi prints."""
    def stand_in(name, lines):
        (tmp_path / name).write_text(f"#!/bin/sh\nprintf '%s\\n' {shlex.join(lines)}\n")
        (tmp_path / name).chmod(0o755)

    def of_build(cards, *words):
        stand_in("nvcc", [f"sm_{arch}" for arch in [70, *DESKTOPS, *JETSONS]])
        stand_in("nvidia-smi", cards)
        commands = make(ROOT, "--dry-run", "CUDA=on", "NVCC=nvcc", f"BUILD={tmp_path}", *words)
        return [set(map(int, re.findall(rf"code={kind}_(\d+)", commands)))
                for kind in ("sm", "compute")]

    monkeypatch.delenv("CUDA_ARCHS", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    return of_build


@pytest.mark.parametrize("cards, expected", [
    (["8.9"], {89}), (["12.0", "8.6", "8.6"], {86, 120}), ([], {75}), (["7.0", "9.0"], {90}),
    (["19.0"], {75}), (["NVIDIA-SMI has failed because it couldn't find the driver"], {75})])
def test_make_builds_for_the_gpus_in_the_machine(architectures, cards, expected):
    assert architectures(cards) == [expected, {max(expected)}]


@pytest.mark.parametrize("goal", ["deb", "bundle", "CUDA_ARCHS=all"])
def test_every_gpu_from_turing_on_gets_kernels(architectures, goal):
    built, ptx = architectures(["8.9"], goal)
    assert set(JETSONS) <= built and ptx == {max(built)}
    for card in DESKTOPS:
        assert any(code // 10 == card // 10 and code <= card for code in built - set(JETSONS)), card


@pytest.mark.parametrize("goal", ["all", "deb"])
def test_architectures_that_are_named_win(architectures, goal):
    assert architectures(["8.9"], goal, "CUDA_ARCHS=80 90") == [{80, 90}, {90}]


def test_the_service_makes_one_token_and_asks_for_it(built, start_daemon):
    units, folder = built.prefix / "lib/systemd/system", built.prefix / "etc/mandeld"
    prepare = re.search(r"ExecStart=(.*)", (units / "mandeld-prepare.service").read_text())[1]
    tokens = set()
    for _ in range(2):
        shell(*shlex.split(prepare.replace("$$", "$")))
        tokens.add((folder / "token").read_text().strip())
    token, = tokens
    assert len(token) >= 32
    assert f"LoadCredential=token:{folder}/token" in (units / "mandeld.service").read_text()

    daemon = start_daemon(program=built.prefix / "bin/mandeld",
                          env={"CREDENTIALS_DIRECTORY": str(folder)})
    daemon.get("/v1/jobs").problem(401)
    daemon.request("GET", "/v1/jobs", headers={"Authorization": f"Bearer {token}"}).ok()


def test_uninstall_removes_all_but_an_edited_configuration(built, tmp_path):
    stage, config = tmp_path / "a stage", "etc/mandeld/mandeld.conf"

    def staged(target):
        make(built.moved, target, f"DESTDIR={stage}")
        return files_under(stage)

    assert {"usr/local/bin/mandeld", config} < staged("install")
    assert staged("uninstall") == set()

    staged("install")
    (stage / config).write_text("max-queue = 7\n")
    staged("install")
    assert staged("uninstall") == {config}
    assert (stage / config).read_text() == "max-queue = 7\n"
