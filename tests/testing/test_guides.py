import re
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("guide", ["write-an-adversary", "write-a-learner", "test-a-bound"])
def test_its_code_runs(guide, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```python\n(.*?)```", (DOCS / f"{guide}.md").read_text(encoding="utf-8"), re.DOTALL)
    assert len(blocks) >= 2
    names = {"__name__": "guide"}
    exec("\n".join(blocks), names)
    for name, test in list(names.items()):
        if name.startswith("test_"):
            test()
