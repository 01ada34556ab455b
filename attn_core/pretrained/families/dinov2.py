"""DINOv2: a Vision Transformer that scales each sublayer's output."""

from attn_core.pretrained.architecture import (
    Architecture,
    Config,
    activation,
    require,
    roles,
    with_defaults,
)


def dinov2(config: Config) -> Architecture:
    """Describe a DINOv2 checkpoint."""
    require(config, use_swiglu_ffn=False)
    config = with_defaults(
        config,
        num_hidden_layers=12,
        num_attention_heads=12,
        image_size=224,
        patch_size=14,
        hidden_act="gelu",
        layer_norm_eps=1e-6,
    )
    return Architecture(
        "dinov2.",
        roles("""patches=embeddings.patch_embeddings.projection class=embeddings.cls_token
            positions=embeddings.position_embeddings last_norm=layernorm"""),
        "encoder.layer.{}.",
        roles("""q=attention.attention.query k=attention.attention.key v=attention.attention.value
            o=attention.output.dense attention_norm=norm1 up=mlp.fc1 down=mlp.fc2 mlp_norm=norm2
            attention_gain=layer_scale1.lambda1 mlp_gain=layer_scale2.lambda1"""),
        config["num_hidden_layers"],
        config["num_attention_heads"],
        (config["image_size"] // config["patch_size"]) ** 2 + 1,
        activation(config["hidden_act"]),
        config["layer_norm_eps"],
        norm_first=True,
    )
