"""What transformers' eager attention makes of a text, in float32."""

import torch
import transformers

TEXTS = [
    "The cat sat on the mat because it was tired.",
    "猫は魚を食べる。がっこうへ行きます。",
    "Café naïve, Zoë's résumé!\n  Ünïcode",
    "I ❤️ cats 🐈👨‍👩‍👧",
    "Hello",
]


def open_model(name):
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    is_decoder = transformers.AutoConfig.from_pretrained(name).model_type in ("gpt2", "llama")
    kind = transformers.AutoModelForCausalLM if is_decoder else transformers.AutoModel
    model = kind.from_pretrained(name, attn_implementation="eager", dtype=torch.float32)
    return model.eval(), transformers.AutoTokenizer.from_pretrained(name)


def text_of_length(tokenizer, count):
    words = ("the quick brown fox jumps over a lazy dog and then the owl sleeps " * count).split()
    words = words[:count]
    while (extra := len(tokenizer(" ".join(words)).input_ids) - count) > 0:
        del words[-max(1, extra // 8) :]
    return " ".join(words) + " a" * -extra


@torch.no_grad()
def expected(model, tokenizer, text):
    ids = tokenizer(text, return_tensors="pt").input_ids
    out = model(ids, output_attentions=True, output_hidden_states=True)
    found = {
        "ids": ids[0],
        "attentions": torch.cat(out.attentions),
        "hidden": torch.cat(out.hidden_states),
    }
    if hasattr(out, "logits"):
        found["next"] = out.logits[0, -1].softmax(-1)
    return {name: value.numpy() for name, value in found.items()}
