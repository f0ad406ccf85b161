import hashlib
import io
import os
import pickle
import ssl
import subprocess
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pyarrow
import pytest
from helpers import REPOSITORY, free_port, system_program
from PIL import Image
from pyarrow import parquet

from cifarlab.base.errors import UserError
from cifarlab.data.public import transfer
from cifarlab.data.public.download import obtain
from cifarlab.data.public.manifest import Manifest, read_manifest

IMAGES = np.random.default_rng(0).integers(256, size=(12, 32, 32, 3), dtype=np.uint8)
LABELS = np.arange(12) % 3
PARTS = {"train": slice(9), "test": slice(9, 12)}
PLANES = IMAGES.transpose(0, 3, 1, 2).reshape(12, -1)


def binary(rows):
    return np.column_stack([LABELS[rows].astype(np.uint8), PLANES[rows]]).tobytes()


def python(rows):
    return pickle.dumps({b"data": PLANES[rows], b"labels": LABELS[rows].tolist()}, 2)


def columns(rows):
    def png(pixels):
        Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
        return {"bytes": file.getvalue()}

    order = np.arange(12)[rows][:: -1 if rows.start is None else 1]  # As a mirror shuffles them.
    table = pyarrow.table({"img": [png(IMAGES[row]) for row in order], "label": LABELS[order]})
    parquet.write_table(table, file := io.BytesIO())
    return file.getvalue()


WRITERS = {"cifar-binary": binary, "cifar-python": python, "parquet": columns}


def packed(kind):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w:gz") as tar:
        for split, rows in PARTS.items():
            member, content = tarfile.TarInfo(f"{kind}.{split}"), WRITERS[kind](rows)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return file.getvalue()


ARCHIVE = packed("cifar-binary")


def manifest(mirrors=(), content=None):
    forms = [
        {"format": k, "train": [f"{k}.train"], "test": [f"{k}.test"], "archive": f"{k}.tgz"}
        for k in WRITERS
    ]
    checksum = hashlib.sha256(ARCHIVE).hexdigest()
    forms[0] |= {"mirrors": mirrors, "sha256": {"cifar-binary.tgz": checksum}}
    return Manifest(
        name="tiny", credit="", classes=list("abc"), counts=(9, 3), content=content, forms=forms
    )


class Mirror(BaseHTTPRequestHandler):
    def do_GET(self):
        kind = self.path.split("/")[1]
        self.server.asked.append(kind)
        if kind == "silent":
            self.server.over.wait(20)
            return
        if kind == "dropped":
            return
        body = b"<html>Sign in</html>" if kind == "page" else ARCHIVE
        self.send_response({"busy": 503, "gone": 404, "slow": 408, "wait": 429}.get(kind[:4], 200))
        if kind.startswith("wait"):
            self.send_header("Retry-After", kind[4:])
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:99] if kind == "cut" else body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(transfer.time, "sleep", lambda seconds: None)
    with ThreadingHTTPServer(("127.0.0.1", 0), Mirror) as running:
        running.asked, running.over = [], threading.Event()
        running.url = f"http://127.0.0.1:{running.server_port}"
        running.begin = threading.Thread(target=running.serve_forever, args=[0.01]).start
        yield running
        running.over.set()
        running.shutdown()


def test_mirrors_are_tried_in_order_and_the_cache_then_serves(server, tmp_path):
    server.begin()
    kinds = ["gone", "page", "cut", "busy", "good"]
    for _ in range(2):
        images, _ = obtain(manifest([f"{server.url}/{kind}" for kind in kinds]), tmp_path)
        assert server.asked == ["gone", "page", *["cut"] * 3, *["busy"] * 3, "good"]
        assert np.array_equal(images[9:], IMAGES[9:])


def test_passing_faults_are_tried_again_after_the_wait_that_was_asked_for(
    server, tmp_path, monkeypatch
):
    server.begin()
    monkeypatch.setattr(transfer.time, "sleep", (waits := []).append)
    kinds = ["wait7", "waitsoon", "slow", "dropped"]
    obtain(manifest([f"{server.url}/{kind}" for kind in [*kinds, "wait9000", "good"]]), tmp_path)
    assert server.asked == [*(kind for kind in kinds for _ in range(3)), "wait9000", "good"]
    assert waits == [7, 7, *[0.5, 1] * 3]


def test_failure_leaves_no_file_and_says_what_to_do(server, tmp_path, monkeypatch):
    server.begin()
    monkeypatch.setattr(transfer, "ANSWER_SECONDS", 1)
    mirrors = [f"{server.url}/{kind}" for kind in ("page", "cut", "silent")]
    with pytest.raises(UserError) as caught:
        obtain(manifest([*mirrors, f"http://127.0.0.1:{free_port()}"]), tmp_path)
    for words in ("checksum", "was cut", "no answer", "not connect", "binary.tgz", "make demo"):
        assert words in str(caught.value)
    assert {path.name for path in (tmp_path / "tiny").iterdir()} <= {".lock"}


def test_an_unverified_certificate_is_refused(server, tmp_path):
    key, certificate = tmp_path / "key", tmp_path / "certificate"
    command = [system_program("openssl"), "req", "-x509", "-nodes", "-newkey", "rsa:2048"]
    command += ["-subj", "/CN=127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run(command, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    server.begin()
    with pytest.raises(UserError, match="certificate"):
        obtain(manifest([server.url.replace("http", "https") + "/good"]), tmp_path)


@pytest.mark.parametrize("kind", WRITERS)
@pytest.mark.parametrize("is_packed", [False, True])
def test_every_form_gives_the_same_arrays(kind, is_packed, tmp_path):
    if is_packed:
        (tmp_path / f"{kind}.tgz").write_bytes(packed(kind))
    else:
        for split, rows in PARTS.items():
            (tmp_path / f"{kind}.{split}").write_bytes(WRITERS[kind](rows))
    images, labels = obtain(manifest(), tmp_path)
    order = sorted(
        range(9), key=lambda r: hashlib.sha256(IMAGES[r].tobytes() + b"%d" % LABELS[r]).digest()
    )
    assert np.array_equal(images, IMAGES[[*order, 9, 10, 11]])
    assert np.array_equal(labels, LABELS[[*order, 9, 10, 11]])


def test_a_copy_with_other_content_is_not_used(tmp_path):
    (tmp_path / "cifar-binary.tgz").write_bytes(ARCHIVE)
    with pytest.raises(UserError, match="content is not the manifest's"):
        obtain(manifest(content="0" * 64), tmp_path)


def test_a_pickle_cannot_run_code(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    for split in PARTS:
        (tmp_path / f"cifar-python.{split}").write_bytes(pickle.dumps(Trap()))
    with pytest.raises(UserError, match="asks to run"):
        obtain(manifest(), tmp_path)
    assert not (tmp_path / "ran").exists()


def test_fashion_mnists_form_is_read_unzipped(tmp_path):
    listed = read_manifest(REPOSITORY / "datasets/fashion-mnist.yaml")
    grey, form = IMAGES[:, :28, :28, 0], listed.forms[0]
    arrays = [grey[:9], LABELS[:9], grey[9:], LABELS[9:]]
    for name, array in zip(form.train + form.test, arrays, strict=True):
        header = bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes()
        (tmp_path / name.removesuffix(".gz")).write_bytes(header + array.astype("u1").tobytes())
    offline = [form.model_copy(update={"mirrors": []})]
    assert np.array_equal(
        obtain(manifest().model_copy(update={"forms": offline}), tmp_path)[0][9:], grey[9:]
    )


@pytest.mark.parametrize(("name", "classes"), [("cifar10", 10), ("cifar100", 100)])
def test_the_manifests_give_up_within_half_a_minute(name, classes):
    listed = read_manifest(REPOSITORY / f"datasets/{name}.yaml")
    assert len(set(listed.classes)) == classes
    assert sum(len(form.mirrors) for form in listed.forms) * transfer.ANSWER_SECONDS < 30
