"""Writes optimizer_steps.safetensors: what PyTorch's optimisers make of the problem in
test/train/trainer_test.cpp. Needs torch 2.9 or later and safetensors."""

from pathlib import Path

import torch
from safetensors.torch import save_file

SHAPES = {
    "bias": (7,),
    "larger": (20, 27),
    "sometimes": (16, 18),
    "table": (16, 16),
    "tall": (21, 16),
    "thin": (4, 20),
    "wide": (16, 18),
}
MATRICES = ("larger", "sometimes", "tall", "wide")


def pattern(shape: tuple[int, ...], phase: int) -> torch.Tensor:
    index = torch.arange(torch.Size(shape).numel(), dtype=torch.float64)
    return torch.sin(index * index * (0.37 + phase / 7)).float().view(shape)


def train(method: str) -> dict[str, torch.Tensor]:
    values = {name: pattern(shape, 0).requires_grad_() for name, shape in SHAPES.items()}
    muon = [values[name] for name in MATRICES if method == "muon"]
    adam = [value for name, value in values.items() if method != "muon" or name not in MATRICES]
    optimizers: list[torch.optim.Optimizer] = [
        torch.optim.AdamW(adam, 0.05, betas=(0.9, 0.95), weight_decay=0.1)
    ]
    if muon:
        optimizers.append(
            torch.optim.Muon(muon, 0.05, weight_decay=0.1, adjust_lr_fn="match_rms_adamw")
        )
    for step in range(4):
        losses = [
            (value - pattern(SHAPES[name], 1 + step + 4 * i)).square().sum() * (step + 1)
            for i, (name, value) in enumerate(values.items())
            if name != "sometimes" or step % 2 == 1
        ]
        torch.stack(losses).sum().backward()
        torch.nn.utils.clip_grad_norm_(values.values(), 200)
        for optimizer in optimizers:
            optimizer.step()
            optimizer.zero_grad()
    return {f"{method}.{name}": value.detach() for name, value in values.items()}


save_file(train("adam") | train("muon"), Path(__file__).with_name("optimizer_steps.safetensors"))
