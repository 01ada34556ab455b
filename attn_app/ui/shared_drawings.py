"""Draw a chart or a passage once, and send the same messages to all who ask for the same.

Streamlit checks, converts and hashes every element on every rerun, though most have not changed.
"""

import pickle
import threading
from collections import OrderedDict
from collections.abc import Callable

from attn_app.streamlit_adapter import Drawing, next_place, record, replay

CACHE_BYTES = 12 * 2**20
LARGEST_BYTES = 2**18
ENTRY_BYTES = 400  # what Python needs to hold an entry, besides its key and messages

_drawings: OrderedDict[bytes, Drawing] = OrderedDict()
_lock = threading.Lock()
_held_bytes = 0


def draw_shared(content: object, draw: Callable[[], object]) -> None:
    """Call `draw`, unless it has drawn the same `content` at this place before.

    `content` must be plain data that determines all that is drawn. `draw` must make no widget,
    change no state, and draw only in the current container.
    """
    place = next_place()
    if place is None:
        draw()
        return
    key = pickle.dumps((place, content), protocol=5)
    with _lock:
        if drawing := _drawings.get(key):
            _drawings.move_to_end(key)
    if drawing:
        replay(drawing)
    else:
        _keep(key, record(draw))


def _keep(key: bytes, drawing: Drawing) -> None:
    global _held_bytes
    with _lock:
        if key in _drawings or _size(key, drawing) > LARGEST_BYTES:
            return
        _drawings[key] = drawing
        _held_bytes += _size(key, drawing)
        while _held_bytes > CACHE_BYTES:
            _held_bytes -= _size(*_drawings.popitem(last=False))


def _size(key: bytes, drawing: Drawing) -> int:
    return ENTRY_BYTES + len(key) + sum(map(len, drawing.messages))
