"""Write what transformers does when a configuration leaves settings out. Run by `make reference`.

That is each family's default configuration, and a tiny random ESM's weights under several.
"""

import json
from pathlib import Path

import numpy as np
import torch
import transformers as hf
from safetensors.torch import save_file

from attn_core.pretrained.families import FAMILIES

DATA = Path(__file__).parents[1] / "data"
FOLDER = DATA / "checkpoints" / "esm"
TOKENS = ["<cls>", "<pad>", "<eos>", "<unk>", *"ACDEFG", "<mask>"]
SEQUENCE = "GADFACE"
CONFIG = {
    "model_type": "esm",
    "vocab_size": len(TOKENS),
    "hidden_size": 16,
    "intermediate_size": 24,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "max_position_embeddings": 16,
    "pad_token_id": 1,
    "mask_token_id": len(TOKENS) - 1,
}
CHANGES = [
    {},
    {"token_dropout": True},
    {"pad_token_id": 3},
    {"position_embedding_type": "rotary"},
    {"position_embedding_type": "rotary", "token_dropout": True},
]

defaults = {family: hf.AutoConfig.for_model(family).to_dict() for family in FAMILIES}
(DATA / "default-configs.json").write_text(json.dumps(defaults, indent=1, sort_keys=True) + "\n")

hf.logging.set_verbosity_error()
hf.logging.disable_progress_bar()
torch.manual_seed(0)
FOLDER.mkdir(exist_ok=True)
tensors = hf.EsmModel(hf.EsmConfig.from_dict(CONFIG), add_pooling_layer=False).state_dict()
# The usual start would leave every head flat.
tensors = {name: value + 0.3 * torch.randn_like(value) for name, value in tensors.items()}
# ESM-2's files hold both kinds of positions, and only the configuration chooses.
tensors["rotary_emb.inv_freq"] = torch.tensor([1, 0.3, 0.1, 0.03])
save_file(tensors, FOLDER / "model.safetensors", {"format": "pt"})
(FOLDER / "vocab.txt").write_text("\n".join(TOKENS) + "\n")

ids = torch.tensor([[TOKENS.index(token) for token in ("<cls>", *SEQUENCE, "<eos>")]])
attentions = []
for change in CHANGES:
    (FOLDER / "config.json").write_text(json.dumps(CONFIG | change))
    model = hf.EsmModel.from_pretrained(
        FOLDER, attn_implementation="eager", add_pooling_layer=False
    )
    with torch.no_grad():
        attentions.append(torch.cat(model(ids, output_attentions=True).attentions).numpy())
(FOLDER / "config.json").write_text(json.dumps(CONFIG, indent=1) + "\n")
np.savez(DATA / "esm.npz", sequence=SEQUENCE, changes=json.dumps(CHANGES), attentions=attentions)
