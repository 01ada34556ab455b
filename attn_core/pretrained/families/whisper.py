"""Whisper: an encoder of sound, and a decoder of text with cross-attention."""

from attn_core.pretrained.architecture import (
    Architecture,
    Config,
    activation,
    require,
    roles,
    with_defaults,
)


def whisper(config: Config, side: str) -> Architecture:
    """Describe the "encoder" or the "decoder" of a Whisper checkpoint."""
    require(config, scale_embedding=False)
    config = with_defaults(
        config,
        encoder_layers=4,
        encoder_attention_heads=6,
        max_source_positions=1500,
        decoder_layers=4,
        decoder_attention_heads=6,
        max_target_positions=448,
        activation_function="gelu",
    )
    parts = """q=self_attn.q_proj k=self_attn.k_proj v=self_attn.v_proj o=self_attn.out_proj
        attention_norm=self_attn_layer_norm up=fc1 down=fc2 mlp_norm=final_layer_norm"""
    if side == "decoder":
        names = "words=embed_tokens output=embed_tokens"
        max_positions = config["max_target_positions"]
        parts += """ cross_q=encoder_attn.q_proj cross_k=encoder_attn.k_proj
            cross_v=encoder_attn.v_proj cross_o=encoder_attn.out_proj
            cross_norm=encoder_attn_layer_norm"""
    else:
        names = "first_filter=conv1 second_filter=conv2"
        max_positions = config["max_source_positions"]
    return Architecture(
        f"model.{side}.",
        roles(f"{names} positions=embed_positions last_norm=layer_norm"),
        "layers.{}.",
        roles(parts),
        config[f"{side}_layers"],
        config[f"{side}_attention_heads"],
        max_positions,
        activation(config["activation_function"]),
        eps=1e-5,
        norm_first=True,
        causal=side == "decoder",
    )
