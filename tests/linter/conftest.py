import json

import pytest


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Write a file in a scratch working directory. A mapping is written as JSON."""
    monkeypatch.chdir(tmp_path)

    def write_file(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        text = json.dumps(content, indent=2) if isinstance(content, dict) else content
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return write_file


@pytest.fixture
def findings():
    """Lint one tiling file, given as text or as a mapping, in process."""
    from app.answers import answer_lint
    from tilewright.linter.request import LintRequest

    def run(content, path="a.tiling.yaml", **request):
        text = content if isinstance(content, str) else json.dumps(content, indent=2)
        body = {"files": [{"path": path, "text": text}], **request}
        return answer_lint(LintRequest.model_validate(body), ()).findings

    return run
