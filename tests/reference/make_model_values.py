"""Tiny random checkpoints of each family, and what transformers computes with them."""

import json
import shutil
from pathlib import Path

import numpy as np
import torch
import transformers as hf
from tokenizers import implementations

from attn_core.pretrained.catalog import TEXT_MODELS
from tests.reference.oracle import TEXTS, expected, open_model, text_of_length

DATA = Path(__file__).parents[1] / "data"
LONGEST = 64
CORPUS = [
    TEXTS[0],
    "the quick brown fox jumps over a lazy dog and then the owl sleeps",
    "Hello",
] * 3
SIZES = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 4, "vocab_size": 330}
SIZES["max_position_embeddings"] = LONGEST
WIDE, NO_IDS = {"intermediate_size": 24}, {"bos_token_id": None, "eos_token_id": None}
LLAMA3 = {"rope_type": "llama3", "rope_theta": 500.0, "factor": 4.0, "low_freq_factor": 1.0}
LLAMA3 |= {"high_freq_factor": 4.0, "original_max_position_embeddings": 32}
TINY = {
    "bert": (hf.BertForMaskedLM, hf.BertConfig(**SIZES, **WIDE), torch.float32),
    "distilbert": (
        hf.DistilBertModel,
        hf.DistilBertConfig(**SIZES, hidden_dim=24, activation="relu"),
        torch.float16,
    ),
    "gpt2": (
        hf.GPT2LMHeadModel,
        hf.GPT2Config(**SIZES, **NO_IDS, scale_attn_by_inverse_layer_idx=True),
        torch.float32,
    ),
    "llama": (
        hf.LlamaForCausalLM,
        hf.LlamaConfig(**SIZES, **WIDE, num_key_value_heads=2, head_dim=8, rope_parameters=LLAMA3),
        torch.bfloat16,
    ),
}


def make_tiny(family):
    kind, config, dtype = TINY[family]
    folder = DATA / "checkpoints" / family
    shutil.rmtree(folder, ignore_errors=True)
    torch.manual_seed(0)
    model = kind(config)
    for parameter in model.parameters():  # the usual start would leave every head flat
        parameter.data += 0.3 * torch.randn_like(parameter)
    model.to(dtype).save_pretrained(folder, max_shard_size="20KB" if family == "llama" else "1GB")
    (folder / "generation_config.json").unlink(missing_ok=True)
    if "bert" in family:
        tokenizer = implementations.BertWordPieceTokenizer()
        tokenizer.train_from_iterator(CORPUS, 100, show_progress=False)
        tokenizer.save_model(str(folder))  # vocab.txt alone, as older checkpoints have
    else:
        tokenizer = implementations.ByteLevelBPETokenizer()
        tokenizer.train_from_iterator(CORPUS, 320, show_progress=False)
        tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
        (folder / "tokenizer_config.json").write_text('{"tokenizer_class": "GPT2Tokenizer"}')
    return folder


values, texts = {}, {}
for key, name in ({f: make_tiny(f) for f in TINY} | {"minilm": TEXT_MODELS["minilm"].name}).items():
    model, tokenizer = open_model(name)
    texts[key] = [*TEXTS, text_of_length(tokenizer, 512 if key == "minilm" else LONGEST)]
    for number, text in enumerate(texts[key]):
        found = expected(model, tokenizer, text)
        # The middle and last queries depend on everything, and keep the file small.
        rows = [len(found["ids"]) // 2, -1]
        found["attentions"] = found["attentions"][:, ::2, rows]
        found["hidden"] = found["hidden"][:, -1, :16]
        values |= {f"{key}-{number}-{part}": value for part, value in found.items()}
    if key == "gpt2":
        model.transformer.h[0].attn.c_proj.weight.data[4:8] = 0  # head 1 of layer 0 is silent
        values["gpt2-silenced"] = expected(model, tokenizer, TEXTS[0])["next"]
np.savez_compressed(DATA / "models.npz", texts=json.dumps(texts), **values)
