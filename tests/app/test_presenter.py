"""Presenter mode on the server: the audience's code, and what ordinary pages are spared."""

import pytest

from attn_app.ui.audience_code import LONGEST_LINK, audience_code
from tests.support.pages import visit


@pytest.mark.parametrize(
    "host", ["localhost:8501", "LOCALHOST", "app.localhost", "127.0.0.2", "[::1]:80", "0.0.0.0"]
)
def test_an_address_that_phones_cannot_reach_gets_no_code(host):
    assert audience_code(f"http://{host}/masks?present=1") == (None, "local")


@pytest.mark.parametrize("host", ["192.168.1.5:8501", "localhost.example.org", "[2001:db8::1]"])
def test_other_addresses_get_one(host):
    assert audience_code(f"http://{host}/masks?present=1").message == "scan"


def test_a_link_past_the_limit_keeps_its_page_language_and_figure():
    short = "http://hall.test/masks?lang=ja&figure=wrong"
    longest = f"{short}&text=".ljust(LONGEST_LINK, "a")
    assert audience_code(f"{longest}&present=1").message == "scan"
    assert audience_code(f"{longest}a&present=1") == (audience_code(short).image, "shortened")
    assert audience_code(short + "a" * LONGEST_LINK) == (None, "no_code")


def test_the_frame_of_community_cloud_is_left_out():
    framed = audience_code("https://hall.test/~/+/masks?lang=en&present=1")
    assert framed == audience_code("https://hall.test/masks?lang=en")


def test_only_a_presenter_pays_for_it():
    ordinary, presented = visit("heads", figure="left"), visit("heads", present="1", figure="left")
    assert len(presented.get("bidi_component")) == len(ordinary.get("bidi_component")) + 1
    assert {"present", "figure"} <= presented.query_params.keys()
    assert not {"present", "figure"} & ordinary.query_params.keys()
