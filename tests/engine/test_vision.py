"""The download, from a server of the test's own, and the image features with the real weights."""

import hashlib
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pytest

from coseg_addon import weights
from coseg_addon.engine import Mesh, Settings, analyse, label, load_model, save_model, segment
from coseg_addon.engine.features.dinov2 import TOKEN, encode, load_tensors
from coseg_addon.errors import CosegError
from figures import PARTS, accuracy, lamp, named, seeds_on

CONTENT = bytes(range(256)) * 10_000


@pytest.fixture
def served(monkeypatch):
    """What the server sends; it always promises the whole content."""
    reply = [CONTENT]

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Length", str(len(CONTENT)))
            self.end_headers()
            self.wfile.write(reply[0])

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(weights, "URL", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setattr(weights, "SIZE", len(CONTENT))
        monkeypatch.setattr(weights, "SHA256", hashlib.sha256(CONTENT).hexdigest())
        yield reply
        server.shutdown()


def test_a_download_reports_progress(served, tmp_path):
    shares = []
    weights.download(tmp_path, weights.URL, shares.append)
    assert (tmp_path / weights.FILE).read_bytes() == CONTENT
    assert shares == sorted(shares) and shares[0] < shares[-1] == 1


@pytest.mark.parametrize("reply", [CONTENT[:5000], CONTENT[::-1]], ids=["cut off", "changed"])
def test_a_failed_download_leaves_nothing(served, tmp_path, reply):
    served[0] = reply
    with pytest.raises(CosegError, match="Try again"):
        weights.download(tmp_path, weights.URL)
    assert not list(tmp_path.iterdir())


def test_missing_weights_say_where_to_get_them(tmp_path):
    with pytest.raises(CosegError, match=r"huggingface\.co"):
        analyse(lamp(0)[0], Settings(vision=tmp_path))


@pytest.fixture(scope="module")
def folder():
    if not os.environ.get("COSEG_TEST_VISION"):
        pytest.skip("set COSEG_TEST_VISION=1")
    if not weights.present(weights.default_folder()):
        weights.download(weights.default_folder(), weights.URL)
    return weights.default_folder()


def test_tokens_match_the_reference_implementation(folder):
    """The file comes from `benchmarks/vision_reference.py --save`."""
    reference = np.load(Path(__file__).parent / "formats" / "dinov2-tokens.npz")
    tokens = encode(load_tensors(folder), reference["image"] / 255)
    assert reference["image"].shape[0] == TOKEN * len(tokens)
    assert tokens == pytest.approx(reference["tokens"], abs=0.05)


def test_a_model_remembers_that_it_needs_vision_and_labels_hidden_surface(folder, tmp_path):
    settings = Settings(background=False, vision=folder)
    mesh, truth = lamp(0)
    save_model(segment({"a": mesh}, {"a": seeds_on(mesh, truth)}, settings).model, tmp_path / "m")
    model = load_model(tmp_path / "m")
    with pytest.raises(CosegError, match="needs image features"):
        label(model, "b", analyse(mesh))

    # A second skin inside the ball, which no view can see.
    mesh, truth = lamp(1)
    skin = mesh.triangles[truth == 0] + len(mesh.vertices)
    inner = (mesh.vertices - (0.1, 0, 0.65)) * 0.9 + (0.1, 0, 0.65)
    lined = Mesh(np.vstack([mesh.vertices, inner]), np.vstack([mesh.triangles, skin]))
    found = named(label(model, "b", analyse(lined, settings)), model)
    assert accuracy(lined, found, np.array(PARTS)[np.r_[truth, truth[truth == 0]]]) > 0.9
