"""Real checkpoints, run by the textbook's functions.

from attn_core.pretrained import load

trace = load("distilbert/distilgpt2").run("The cat sat on the")
trace.tokens, trace.attentions.shape, trace.top_tokens(3)
"""

from attn_core.pretrained.errors import ModelError
from attn_core.pretrained.image_model import ImageModel
from attn_core.pretrained.protein_model import ProteinModel
from attn_core.pretrained.speech_model import SpeechModel
from attn_core.pretrained.text_model import TextModel
from attn_core.pretrained.trace import Trace

load = TextModel.from_pretrained
load_image_model = ImageModel.from_pretrained
load_speech_model = SpeechModel.from_pretrained
load_protein_model = ProteinModel.from_pretrained

__all__ = [
    "ModelError",
    "TextModel",
    "Trace",
    "load",
    "load_image_model",
    "load_protein_model",
    "load_speech_model",
]
