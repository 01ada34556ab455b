"""ESM: an encoder of proteins. ESM-2 has RoPE, and older ones have learned positions."""

from attn_core.positions import frequencies
from attn_core.pretrained.architecture import (
    Architecture,
    Config,
    activation,
    require,
    roles,
    with_defaults,
)

# Training hid 12% of the tokens, and a whole sequence is scaled to match.
UNMASKED = 1 - 0.15 * 0.8


def esm(config: Config) -> Architecture:
    """Describe an ESM checkpoint."""
    require(config, emb_layer_norm_before=False, is_decoder=False, add_cross_attention=False)
    config = with_defaults(
        config,
        num_hidden_layers=12,
        num_attention_heads=12,
        hidden_size=768,
        position_embedding_type="absolute",
        rope_theta=10000.0,
        max_position_embeddings=1026,
        layer_norm_eps=1e-12,
        pad_token_id=1,
        token_dropout=False,
    )
    names = """words=embeddings.word_embeddings last_norm=encoder.emb_layer_norm_after
        contacts=contact_head.regression"""
    rope = None
    if config["position_embedding_type"] == "rotary":
        rope = frequencies(
            config["hidden_size"] // config["num_attention_heads"], config["rope_theta"]
        )
    else:
        require(config, position_embedding_type="absolute")
        names += " positions=embeddings.position_embeddings"
    return Architecture(
        "esm.",
        roles(names),
        "encoder.layer.{}.",
        roles("""q=attention.self.query k=attention.self.key v=attention.self.value
            o=attention.output.dense attention_norm=attention.LayerNorm
            up=intermediate.dense down=output.dense mlp_norm=LayerNorm"""),
        config["num_hidden_layers"],
        config["num_attention_heads"],
        config["max_position_embeddings"],
        activation("gelu"),
        config["layer_norm_eps"],
        norm_first=True,
        rope_frequencies=rope,
        first_position=config["pad_token_id"] + 1,
        embedding_scale=UNMASKED if config["token_dropout"] else 1,
    )
