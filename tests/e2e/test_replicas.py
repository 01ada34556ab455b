"""Two replicas behind nginx, with the configuration that docs/lecture-hall.md gives."""

import io
import re
from contextlib import ExitStack

import numpy as np
import psutil
import pytest
from PIL import Image

from attn_app.ui.page_text import translator
from benchmarks.nginx import NGINX, nginx
from tests.support.browser import dashboard, expect, settle


@pytest.fixture
def hall(browser, tmp_path):
    """A visitor's page, whose addresses are nginx's, and the replicas behind it."""
    if not NGINX:
        pytest.skip("needs nginx: apt-get install nginx-light")
    no_models = {"HF_HOME": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    with ExitStack() as stack:
        replicas = [stack.enter_context(dashboard(env=no_models)) for _ in range(2)]
        port = stack.enter_context(nginx([port_of(replica) for replica in replicas]))
        context = stack.enter_context(browser.new_context(base_url=f"http://127.0.0.1:{port}"))
        yield context.new_page(), replicas


def port_of(replica):
    return int(replica.url.rpartition(":")[2])


def has_visitor(replica):
    connections = psutil.Process(replica.pid).net_connections()
    return any(each.status == psutil.CONN_ESTABLISHED for each in connections)


def upload_a_photo(page):
    photo, noise = io.BytesIO(), np.random.default_rng(0).integers(256, size=(800, 800, 3))
    Image.fromarray(noise.astype(np.uint8)).save(photo, "png")
    assert photo.tell() > 2**20  # nginx's own limit
    file = {"name": "noise.png", "mimeType": "image/png", "buffer": photo.getvalue()}
    page.locator("input[type=file]").set_input_files(file)
    expect(page.get_by_text(translator("en")("remove_file"))).to_be_visible()


@pytest.mark.extended
def test_a_visitor_downloads_and_uploads_and_outlives_their_replica(hall, browser):
    page, replicas = hall
    page.goto("/explorer?lang=en")
    settle(page)
    with page.expect_download() as started:
        page.get_by_role("button", name=translator("en", "explorer")("export")).click()
    assert np.load(started.value.path())["attentions"].shape[:2] == (6, 12)

    # Only one replica has the file. Its owner always gets there, and others on this address spread.
    address = started.value.url
    assert {page.request.get(address).status for _ in range(20)} == {200}
    with browser.new_context() as strangers:
        statuses = set()
        for _ in range(40):
            strangers.clear_cookies()
            statuses.add(strangers.request.get(address).status)
    assert statuses == {200, 404}

    t = translator("en", "images")
    page.goto("/images?lang=en")
    settle(page)
    page.get_by_role("radio", name=t("option.photo.own")).click()
    upload_a_photo(page)
    page.get_by_role("slider", name=t("control.row")).press("Home")
    expect(page).to_have_url(re.compile("row=0"))
    settle(page)
    link = page.url

    [serving] = filter(has_visitor, replicas)
    serving.kill()
    serving.wait()
    # The photo was in the lost session, so its button goes when the other replica draws the page.
    expect(page.get_by_text(t("remove_file"))).to_have_count(0, timeout=60_000)
    settle(page)
    assert page.url == link
    expect(page.get_by_role("radio", name=t("option.photo.own"))).to_be_checked()
    expect(page.get_by_role("slider", name=t("control.row"))).to_have_value("0")
    upload_a_photo(page)
