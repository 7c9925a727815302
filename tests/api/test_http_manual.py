import re
import shutil
import subprocess

import pytest

from harness import ROOT

EXAMPLES = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/http.md").read_text(), re.DOTALL)


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not installed")
def test_the_examples_run(daemon, tmp_path):
    script = "".join(EXAMPLES).replace("localhost:8484", daemon.url)
    output = subprocess.check_output(["sh", "-ec", script], cwd=tmp_path, text=True)
    rows = [[float(cell) for cell in line.split(",")] for line in output.splitlines()]
    assert rows == [[0, 5], [5, 0], [0, 0], [12, 16]]
    for picture in ["m.png", "tile.png"]:
        assert (tmp_path / picture).read_bytes().startswith(b"\x89PNG")
