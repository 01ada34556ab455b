"""Own text in the explorer, with a hub that works and one that does not."""

import errno
import threading
from collections import OrderedDict

import pytest
from huggingface_hub import file_download

from attn_app.inference import downloads, models, work_queue
from attn_core.pretrained import load
from attn_core.pretrained.catalog import TEXT_MODELS, ModelSpec
from attn_core.pretrained.checkpoint import Checkpoint
from attn_core.pretrained.text_model import TextModel
from tests.support.hub import CHECKPOINTS, local_hub
from tests.support.pages import charts, prose, visit, without_errors

pytestmark = pytest.mark.slow


@pytest.fixture
def hub(monkeypatch, tmp_path):
    monkeypatch.setattr(work_queue, "_results", OrderedDict())
    monkeypatch.setattr(models, "_loaded", {})
    monkeypatch.setattr(downloads, "_downloads", {})
    with local_hub(monkeypatch, tmp_path) as running:
        yield running


def ask(text="the owl sleeps", **query):
    return visit("explorer", model="distilgpt2", text=text, layer="1", head="0", **query)


def after_downloads(app):
    """Do what the progress bar does when a download ends."""
    assert all(job.finished.wait(30) for job in downloads._downloads.values())
    return without_errors(app.run())


def download(app, button="download-text"):
    return after_downloads(without_errors(app.button(key=button).click().run()))


def shows_the_recording(app):
    return "lemon" in charts(app)["heatmap"]["cells"]["row"]


def test_only_what_is_needed_is_downloaded_and_only_once(hub):
    reports = []
    load("some/model", progress=lambda *sizes: reports.append(sizes))
    fetched = {file for method, file in hub.asked if method == "GET"}
    assert fetched == {"config.json", "tokenizer.json", "model.safetensors"}
    assert reports[-1] == ((CHECKPOINTS / "gpt2/model.safetensors").stat().st_size,) * 2
    hub.family = "llama"  # in shards, so one file that is asked for does not exist
    load("other/model")
    hub.asked.clear()
    load("some/model"), load("other/model")
    assert not hub.asked


def test_nothing_is_downloaded_until_the_learner_asks_and_heads_never_rerun(hub, monkeypatch):
    runs, run = [], TextModel.run
    monkeypatch.setattr(TextModel, "run", lambda *a, **k: runs.append(1) or run(*a, **k))
    app = ask()
    assert "354 MB" in app.button(key="download-text").label
    assert shows_the_recording(app) and not hub.asked
    assert charts(download(app))["heatmap"]["cells"]["column"][:2] == ["the", "owl"]
    for head in range(-1, 4):
        without_errors(
            next(box for box in app.selectbox if box.label == "Head").set_value(head).run()
        )
    assert len(runs) == 1
    without_errors(next(b for b in app.button if "head shown" in b.label).click().run())
    assert charts(app)["some_off"]["bars"] != charts(app)["all_on"]["bars"] and len(runs) == 2


def test_the_recorded_examples_need_no_hub(hub):
    app = visit("explorer", model="distilgpt2")
    without_errors(next(b for b in app.button if "5 best" in b.label).click().run())
    assert "some_off" in charts(app) and not hub.asked


@pytest.mark.parametrize(
    ("name", "unrecorded"),
    [("images", {"layer": "5"}), ("speech", {"cross": "0.0"}), ("proteins", {"layer": "5"})],
)
def test_the_samples_need_no_hub_and_other_layers_ask_first(hub, name, unrecorded):
    usual, asking = visit(name), visit(name, **unrecorded)
    assert not usual.info and charts(asking) == charts(usual) and not hub.asked
    hub.status = 418
    failed = download(asking, "download-own")
    assert "cannot be reached" in failed.warning[0].value and charts(failed) == charts(usual)


@pytest.mark.parametrize("fault", ["refusal", "outage", "disk"])
def test_a_failed_download_is_explained_and_can_be_retried(hub, monkeypatch, fault):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "full")

    with monkeypatch.context() as patch:
        hub.status = {"refusal": 403, "outage": 418}.get(fault)
        if fault == "disk":
            patch.setattr(file_download, "http_get", full)
        app = download(ask())
    says = {"refusal": "refused", "outage": "cannot be reached", "disk": "no room"}
    assert says[fault] in app.warning[0].value and shows_the_recording(app)
    hub.status = None
    assert not shows_the_recording(download(ask()))


def test_a_damaged_file_can_be_downloaded_again(hub, tmp_path):
    load("distilbert/distilgpt2")
    next(tmp_path.rglob("snapshots/*/model.safetensors")).write_bytes(b"half")
    app = ask()
    assert "damaged" in app.warning[0].value and shows_the_recording(app)
    assert not shows_the_recording(download(app, "again-text"))


@pytest.mark.parametrize("file", ["config.json", "tokenizer.json", "model.safetensors"])
def test_one_wrong_not_found_is_not_remembered(hub, file):
    hub.lost = file
    app = download(ask())
    assert "lacks a file" in app.warning[0].value
    hub.lost = None
    assert not shows_the_recording(download(app, "again-text"))


def test_a_not_found_that_is_in_the_cache_already_gives_way(hub):
    hub.lost = "config.json"
    assert Checkpoint("distilbert/distilgpt2").find("config.json") is None
    hub.lost = None
    assert not shows_the_recording(download(ask()))


@pytest.mark.parametrize("damaged", [False, True])
def test_each_failure_of_download_again_gives_its_reason(hub, monkeypatch, tmp_path, damaged):
    if damaged:
        load("distilbert/distilgpt2")
        next(tmp_path.rglob("snapshots/*/model.safetensors")).write_bytes(b"half")
    hub.status = 418
    app = ask() if damaged else download(ask())
    hub.status = 403
    assert "refused" in download(app, "again-text").warning[0].value
    hub.status, hub.sign_in = None, True
    assert "sign-in page" in download(app, "again-text").warning[0].value
    hub.sign_in = False
    with monkeypatch.context() as patch:
        patch.setattr(file_download, "http_get", lambda *_, **__: {}["a bug"])
        assert "unexpectedly" in download(app, "again-text").warning[0].value
    assert not shows_the_recording(download(app, "again-text"))


def test_a_hub_that_hangs_is_named_while_the_server_keeps_trying(hub):
    hub.answering.clear()
    app = without_errors(ask().button(key="download-text").click().run())
    assert app.get("progress") and not app.warning
    downloads.latest(TEXT_MODELS["distilgpt2"]).moved_at -= 60
    assert "not answering" in app.run().warning[0].value and shows_the_recording(app)
    hub.answering.set()
    assert not shows_the_recording(after_downloads(app))


def test_the_lesson_shows_its_sample_during_another_visitors_download(hub):
    hub.open.clear()
    job = downloads.start(TEXT_MODELS["distilgpt2"])
    app = ask()
    assert app.get("progress") and shows_the_recording(app)
    hub.open.set()
    assert not shows_the_recording(after_downloads(app))
    files = ("config.json", "tokenizer.json", "model.safetensors")
    assert job.bytes_done == sum((CHECKPOINTS / "gpt2" / file).stat().st_size for file in files)


@pytest.mark.parametrize(
    ("text", "says"),
    [("", "at least one word"), ("a" + " a" * 70, "71 tokens"), ("猫", "cannot read")],
)
def test_unusable_text_is_explained(hub, text, says):
    load("distilbert/distilgpt2")
    assert says in ask(text).warning[0].value


@pytest.mark.parametrize("view", ["heatmap", "arcs", "sentence"])
@pytest.mark.parametrize("text", ["a", "![evil](x) <b>evil</b> " * 2])
def test_one_token_or_many_stay_text(hub, view, text):
    load("distilbert/distilgpt2")
    app = ask(text, view=view, words="true", score="induction")
    assert not app.warning and "evil" not in prose(app)


def test_visitors_who_ask_at_once_share_one_download_and_one_run(hub):
    hub.open.clear()
    jobs = [downloads.start(ModelSpec("some/model", "", 0)) for _ in range(3)]
    hub.open.set()
    assert jobs[0] is jobs[2] and jobs[0].finished.wait(30) and not jobs[0].failure
    assert hub.asked.count(("GET", "model.safetensors")) == 1
    runs = []
    work = lambda: runs.append(1) or memoryview(bytes(work_queue.CACHE_BYTES // 3 + 1))  # noqa: E731
    visitors = [threading.Thread(target=work_queue.compute, args=("same", work)) for _ in range(5)]
    [visitor.start() for visitor in visitors], [visitor.join() for visitor in visitors]
    assert len(runs) == 1
    work_queue.compute("second", work), work_queue.compute("third", work)
    assert work_queue.cached("same") is None and work_queue.cached("third")


def test_the_cache_lesson_writes_with_a_real_decoder(hub):
    app = visit("kv-cache", text="the owl")
    download(app, "download-write")
    without, kept = (element.value for element in app.text)
    assert without == kept and len(kept) > len("the owl")


def test_a_typed_name_is_downloaded_only_if_it_is_a_text_model(hub, monkeypatch):
    monkeypatch.setattr(Checkpoint, "settings", lambda _: {"model_type": "whisper"})
    job = downloads.start(ModelSpec("some/whisper", "", 0))
    assert job.finished.wait(30) and job.failure == "family" and not hub.asked


def test_other_models_need_the_local_setting(hub, monkeypatch):
    query = {"name": str(CHECKPOINTS / "llama"), "text": "the owl"}
    assert "download-text" in [button.key for button in visit("explorer", **query).button]
    monkeypatch.setenv("ATTN_ANY_MODEL", "1")
    assert "2 layers × 4 heads" in prose(visit("explorer", **query))
    assert "lacks a file" in visit("explorer", name="/![](no)").warning[0].value
