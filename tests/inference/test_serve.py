import base64
import io
import re
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import requests
from helpers import free_port, listens, wait_for
from PIL import Image

from cifarlab.inference.classifier import Classifier
from cifarlab.inference.output import as_json


@pytest.fixture(scope="module")
def server(finished):
    port = free_port()
    with finished.start("cifarlab", "serve", "--model", "fast", "--port", port) as process:
        wait_for(lambda: listens(port))
        yield SimpleNamespace(url=f"http://127.0.0.1:{port}", port=port, pid=process.pid)


def png(mode, size):
    Image.new(mode, size).save(file := io.BytesIO(), "png", compress_level=1)
    return file.getvalue()


def encoded(content):
    return base64.b64encode(content).decode()


def test_every_form_of_request_gives_the_evaluations_probabilities(server, finished, photo):
    expected = np.load(finished.root / "evaluations/fast-0/probabilities.npy")[0]
    text, url = encoded(photo.read_bytes()), f"{server.url}/invocations"
    bodies = [
        {"inputs": [text]},
        {"inputs": {"image": [text]}},
        {"instances": [{"image": text}]},
        {"dataframe_records": [{"image": text}]},
        {"dataframe_split": {"columns": ["image"], "data": [[text]]}},
    ]
    answers = [requests.post(url, json=body) for body in bodies]
    answers.append(requests.post(url, f"image\n{text}\n", headers={"content-type": "text/csv"}))
    for answer in answers:
        (row,) = answer.json()["predictions"]
        assert np.allclose(list(row["probabilities"].values()), expected, atol=1e-4)

    (local,) = Classifier(finished.root / "models/fast-0").predict(photo)
    names = ["a.png", "Kätzchen.png"]
    files = [("file", (name, photo.read_bytes())) for name in names]
    for name, row in zip(
        names, requests.post(f"{server.url}/predict", files=files).json(), strict=True
    ):
        close = {"probabilities": pytest.approx(local.probabilities, abs=1e-5)}
        assert row == as_json(local) | {"path": name} | close
    assert requests.get(f"{server.url}/ping").ok


def test_bad_requests_get_a_short_4xx_answer(server, photo):
    text, url = encoded(photo.read_bytes()), f"{server.url}/invocations"
    as_json = {"content-type": "application/json"}
    bad = (["AAAA"], ["é"], [], [1], None, [text[:200]], [text] * 1001, [[]] * 20_000)
    answers = [requests.post(url, json={"inputs": inputs}) for inputs in bad]
    answers += [requests.post(url, body, headers=as_json) for body in ("{", "[" * 9000, b"\xff")]
    for files in ({"file": b"?"}, {"other": photo.read_bytes()}, [("file", b"?")] * 1001):
        answers.append(requests.post(f"{server.url}/predict", files=files))
    answers.append(requests.post(f"{server.url}/predict", photo.read_bytes()))
    answers.append(requests.post(f"{server.url}/predict", files={"file": png("1", (9000, 9000))}))
    for answer in answers:
        assert (answer.status_code, len(answer.json()["message"]) < 300) == (400, True), answer.text
    assert "megapixels" in answers[-1].text
    assert requests.post(url, json={"inputs": ["A" * 65_000_000]}).status_code == 413
    assert requests.post(url, (b" " * 10**6 for _ in range(65)), headers=as_json).status_code == 413
    assert requests.post(url, photo.read_bytes()).status_code == 415


def test_stalled_uploads_hold_nobody_up(server, photo):
    stalled = [socket.create_connection(("127.0.0.1", server.port)) for _ in range(4)]
    for connection in stalled:
        connection.sendall(b"POST /predict HTTP/1.1\r\nHost: a\r\nContent-Length: 99\r\n\r\n")
    assert requests.post(f"{server.url}/predict", files={"file": photo.read_bytes()}, timeout=60).ok
    for connection in stalled:
        connection.close()


@pytest.mark.skipif(not Path("/proc/self/status").exists(), reason="reads Linux's peak memory")
def test_large_requests_at_once_stay_within_the_memory_bound(server):
    largest, tiny = encoded(png("RGBA", (6100, 6100))), encoded(png("RGB", (2, 2)))
    padded = encoded(png("RGB", (2, 2)) + bytes(6_000_000))
    batches = [[largest]] * 5 + [[padded] + [tiny] * 999]

    def ask(inputs):
        return requests.post(f"{server.url}/invocations", json={"inputs": inputs}).json()

    with ThreadPoolExecutor(6) as pool:
        counts = [len(answer["predictions"]) for answer in pool.map(ask, batches)]
    assert counts == [len(batch) for batch in batches]
    status = Path(f"/proc/{server.pid}/status").read_text()
    assert int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024 < 1.5e9


@pytest.mark.parametrize("width", [1280, 375])
def test_the_page_shows_each_answer_and_loads_nothing_else(width, server, finished, photo, browser):
    page, asked = browser.new_page(viewport={"width": width, "height": 800}), []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(server.url)
    broken = photo.with_name("<b>broken.jpg")
    broken.write_text("?")
    page.set_input_files("input", [broken, photo])

    (expected,) = Classifier(finished.root / "models/fast-0").predict(photo)
    assert page.inner_text("article h2") == expected.label
    assert page.locator(".unsure").count() == expected.unsure
    assert f"{expected.confidence:.1%}" in page.inner_text(".share")
    assert "<b>broken.jpg cannot be used" in page.inner_text(".error")
    page.wait_for_function("() => [...document.images].filter(i => i.naturalWidth).length == 2")
    assert all(url.startswith((server.url, "data:")) for url in asked)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
