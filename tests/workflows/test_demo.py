import base64
import json
import re

import cv2
import numpy as np

from tests.rigs import inspect, refusal, salbridge


def test_the_demo_runs_the_whole_loop_and_reports_it(tmp_path):
    salbridge("demo", cwd=tmp_path, input="")
    out = tmp_path / "salbridge-demo"
    assert sorted(path.name for path in out.iterdir()) == ["dataset", "model", "recordings", "report.html"]
    found = inspect(out / "recordings")
    assert (found["synthetic"], found["lost"], found["warnings"]) == (True, 0, [])
    assert len(json.loads((out / "model" / "model.json").read_text("utf-8"))["origin"]["contexts"]) == 4

    page = (out / "report.html").read_text("utf-8")
    assert "All gaze here is synthetic" in page
    assert re.search(r"\d ms</b> median latency", page)
    assert all(link.startswith("data:") for link in re.findall(r'(?:src|href)="([^"]*)"', page))
    pictures = re.findall(r'src="data:image/jpeg;base64,([^"]*)"', page)
    assert len(set(pictures)) in range(4 * (2 + 2 * 4) + 3, 4 * (2 + 2 * 4) + 5)
    assert re.search(r"Simulated: zebra, seed \d+; [^;]+; crossed; waited", page)
    assert all(cv2.imdecode(np.frombuffer(base64.b64decode(each), np.uint8), 1).std() > 10 for each in pictures)
    learnt, average = map(float, re.search(r"NSS (-?[\d.]+)</b>.*?scores (-?[\d.]+),", page).groups())
    assert learnt > average > 0
    assert "already exists" in refusal("demo", "--out", out)
