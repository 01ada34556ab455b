"""GPT-2: a decoder with learned positions and the norm first."""

from attn_core.pretrained.architecture import (
    Architecture,
    Config,
    activation,
    require,
    roles,
    with_defaults,
)


def gpt2(config: Config) -> Architecture:
    """Describe a GPT-2 checkpoint."""
    require(config, add_cross_attention=False)
    config = with_defaults(
        config,
        n_layer=12,
        n_head=12,
        n_positions=1024,
        scale_attn_weights=True,
        scale_attn_by_inverse_layer_idx=False,
        tie_word_embeddings=True,
        activation_function="gelu_new",
        layer_norm_epsilon=1e-5,
    )
    by_width = config["scale_attn_weights"]
    by_depth = config["scale_attn_by_inverse_layer_idx"]
    output = "wte" if config["tie_word_embeddings"] else "lm_head"
    return Architecture(
        "transformer.",
        roles(f"words=wte positions=wpe last_norm=ln_f output={output}"),
        "h.{}.",
        roles("""qkv=attn.c_attn o=attn.c_proj attention_norm=ln_1
            up=mlp.c_fc down=mlp.c_proj mlp_norm=ln_2"""),
        config["n_layer"],
        config["n_head"],
        config["n_positions"],
        activation(config["activation_function"]),
        config["layer_norm_epsilon"],
        norm_first=True,
        causal=True,
        inputs_first=True,
        scale=lambda d_k, layer: (d_k**-0.5 if by_width else 1) / (layer + 1 if by_depth else 1),
    )
