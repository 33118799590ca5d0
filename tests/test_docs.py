"""The examples in the manual, and in that of each release, run, and its links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from qa_anomaly.assets import DOCS
from qa_anomaly.project.example import HISTORY

PAGES = sorted(DOCS.glob("*.md"))
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.DOTALL | re.MULTILINE)

RELEASED = (Path(__file__).parent / "formats" / "manual-0.1.0.md").read_text("utf-8").split("\n## ")[1:]
TEXTS = {page.stem: page.read_text("utf-8") for page in PAGES} | {f"0.1.0 {text.split()[0]}": text for text in RELEASED}


@pytest.mark.parametrize("page", [name for name, text in TEXTS.items() if BLOCK.search(text)])
def test_the_examples_of_a_page_run_in_order(page, command, example_path, monkeypatch):
    monkeypatch.chdir(example_path.parent)
    shutil.copy(HISTORY, "engines.csv")
    names = {}
    for language, code in BLOCK.findall(TEXTS[page]):
        if language == "python":
            exec(compile(code, page, "exec"), names)
            continue
        for line in code.replace("\\\n", " ").splitlines():
            program, *arguments = shlex.split(line, comments=True) or [""]
            if program == "qa-anomaly":
                status, _, error = command(*arguments)
                assert status in (0, 1), f"{line}: {error}"


@pytest.mark.parametrize("page", [DOCS.parent / "README.md", *PAGES], ids=lambda page: page.stem)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
