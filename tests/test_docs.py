"""A page's `sh` and `python` blocks run in order, in a copy of `examples/`, as if `foldsift serve` ran there.

`bash` and `py` blocks need Docker, Slurm or the reader's own files. The Slurm script has a test of its own.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from foldsift_cli.embedded import temporary_server
from tests.stack.servers import environment

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RUNNERS = {"sh": ["bash", "-euo", "pipefail", "-c"], "python": [sys.executable, "-c"]}


def examples(page):
    """Consecutive blocks of one language share their variables."""
    scripts = []
    for language, code in re.findall(
        r"^```(sh|python)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL
    ):
        if scripts and scripts[-1][0] == language:
            code = scripts.pop()[1] + code
        scripts.append((language, code))
    return scripts


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with temporary_server(data := tmp_path_factory.mktemp("server")) as (url, token):
        yield data, url, token


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_the_examples_run_as_written(page, server, tmp_path):
    data, url, token = server
    shutil.copytree(ROOT / "examples", tmp_path, dirs_exist_ok=True)
    (tmp_path / "foldsift-data").symlink_to(data)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = environment(url=url, token=token) | {"PATH": path}
    for language, code in examples(page):
        command = [*RUNNERS[language], code.replace("http://127.0.0.1:8000", url)]
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.returncode == 0, f"{code}\n{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings_that_exist(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]
