"""Writes tests/data/mlp-torch.json with torch: python tests/problems/networks/make_reference.py"""

import json
from pathlib import Path

import torch
from torch import nn

torch.manual_seed(0)
torch.set_default_dtype(torch.float64)
features = torch.randn(14, 3).round(decimals=3)
TARGETS = {
    "linear": (torch.randn(14).round(decimals=3), 1, lambda z, y: nn.functional.mse_loss(z[:, 0], y) / 2),
    "logistic": (torch.arange(14.0) % 2, 1, lambda z, y: nn.functional.binary_cross_entropy_with_logits(z[:, 0], y)),
    "softmax": (torch.arange(14) % 3, 3, nn.functional.cross_entropy),
}
OPTIMIZERS = {
    "adam:lr=0.02": lambda weights: torch.optim.Adam(weights, 0.02),
    "momentum:lr=0.05,beta=0.9": lambda weights: torch.optim.SGD(weights, 0.05, 0.9),
}


def flat(tensors):
    return torch.cat([each.reshape(-1) for each in tensors])


def case(activation, kind, output, spec):
    target, outputs, loss = TARGETS[output]
    net = nn.Sequential(nn.Linear(3, 4), kind(), nn.Linear(4, 3), kind(), nn.Linear(3, outputs))
    weights = dict(net.named_parameters())
    start, optimizer = flat(weights.values()).tolist(), OPTIMIZERS[spec](weights.values())
    for _ in range(30):
        optimizer.zero_grad()
        loss(net(features), target).backward()
        optimizer.step()

    def objective(vector):
        parts = vector.split([each.numel() for each in weights.values()])
        named = {name: part.view_as(each) for (name, each), part in zip(weights.items(), parts, strict=True)}
        return loss(torch.func.functional_call(net, named, features), target)

    end = flat(weights.values()).detach()
    memory = "exp_avg_sq" if spec.startswith("adam") else "momentum_buffer"
    return {
        **{"activation": activation, "output": output, "optimizer": spec, "target": target.tolist()},
        **{"start": start, "end": end.tolist(), "loss": objective(end).item()},
        "v": flat(optimizer.state[each][memory] for each in weights.values()).tolist(),
        "sharpness": torch.linalg.eigvalsh(torch.autograd.functional.hessian(objective, end))[-1].item(),
    }


kinds = {"tanh": nn.Tanh, "relu": nn.ReLU, "sigmoid": nn.Sigmoid, "gelu": nn.GELU}
cases = [
    case(*kind, output, list(OPTIMIZERS)[(first + second) % 2])
    for first, kind in enumerate(kinds.items())
    for second, output in enumerate(TARGETS)
]
path = Path(__file__).parents[2] / "data" / "mlp-torch.json"
path.write_text(json.dumps({"features": features.tolist(), "cases": cases}) + "\n")
