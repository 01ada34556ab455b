"""Write tests/data/torch.npz: inputs, and what PyTorch makes of them. Run by `make reference`."""

from pathlib import Path

import numpy as np
import torch
from torch.autograd.functional import jacobian
from torch.nn.functional import scaled_dot_product_attention as sdpa

torch.manual_seed(0)
torch.set_default_dtype(torch.float64)
Q, K, V = torch.randn(2, 3, 4, 5), torch.randn(2, 3, 6, 5), torch.randn(2, 3, 6, 7)
bias, allowed = torch.randn(3, 4, 6), torch.rand(2, 1, 4, 6) > 0.4
allowed[0, 0, 1] = False
x = 30 * torch.randn(3, 4, 5)
values = {"Q": Q, "K": K, "V": V, "bias": bias, "allowed": allowed, "x": x}
values |= {f"softmax_{axis}": x.softmax(axis) for axis in range(3)}
values["entropy"] = torch.distributions.Categorical(logits=x).entropy()
values["softmax_jacobian"] = jacobian(lambda s: s.softmax(0), Q[0, 0, 0])
values["plain"] = sdpa(Q, K, V)
values["with_bias"] = sdpa(Q, K, V, bias)
values["with_allowed"] = sdpa(Q, K, V, allowed)
values["with_scale"] = sdpa(Q, K, V, scale=0.3)
values["causal_top_left"] = sdpa(Q, K, V, is_causal=True)

X = values["X"] = torch.randn(9, 4)
for name, model in {"rnn": torch.nn.RNN(4, 3), "lstm": torch.nn.LSTM(4, 3)}.items():
    model.bias_hh_l0.data.zero_()
    if name == "rnn":
        model.bias_ih_l0.data.zero_()
    values[f"{name}_W_x"], values[f"{name}_W_h"] = model.weight_ih_l0.T, model.weight_hh_l0.T
    values[f"{name}_bias"] = model.bias_ih_l0
    values[name] = jacobian(lambda X, model=model: model(X)[0][-1], X).transpose(0, 1)

W_Q, W_K, W_V = torch.randn(4, 5), torch.randn(4, 5), torch.randn(4, 3)
values |= {"W_Q": W_Q, "W_K": W_K, "W_V": W_V, "self": sdpa(X @ W_Q, X @ W_K, X @ W_V)}
values["attention"] = jacobian(lambda X: sdpa(X @ W_Q, X @ W_K, X @ W_V)[-1], X).transpose(0, 1)

heads = torch.nn.MultiheadAttention(4, 2, bias=False, batch_first=True).requires_grad_(False)
X = values["heads_X"] = torch.randn(2, 3, 4)
values["heads_W"] = torch.cat([heads.in_proj_weight, heads.out_proj.weight]).view(4, 4, 4).mT
padding = torch.arange(3) >= torch.tensor([[3], [2]])
values["heads_output"], values["heads_weights"] = heads(
    X, X, X, padding, average_attn_weights=False
)
values["layer_norm"] = torch.nn.functional.layer_norm(X, (4,))
upstream = values["upstream"] = torch.randn(2, 3, 4, 7)
grads = torch.autograd.functional.vjp(sdpa, (Q, K, V), upstream)[1]
values |= {f"grad_{name}": grad for name, grad in zip("QKV", grads, strict=True)}

arrays = {name: value.detach().numpy() for name, value in values.items()}
np.savez(Path(__file__).parents[1] / "data" / "torch.npz", **arrays)
