"""A metric over all scores so far is computed with NumPy in each step."""

# slow: gpu-starved
# fix: less often
import numpy as np
import torch
from laps import FIXED, laps
from torch import nn

model = nn.Sequential(nn.Linear(2048, 4096), nn.ReLU(), nn.Linear(4096, 1)).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=1e-3)
features = torch.randn(4096, 2048, device="cuda")
clicks = (features[:, :1] > 0).float()
scores = np.random.default_rng(0).random(100_000)


def area_under_curve():
    ranks = scores.argsort(kind="stable").argsort(kind="stable")  # here
    return ranks[::2].mean() / len(ranks)


for step in laps(torch.cuda.synchronize):
    logits = model(features)
    loss = nn.functional.binary_cross_entropy_with_logits(logits, clicks)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    if not FIXED or step % 5000 == 0:
        scores[:4096] = logits.detach().flatten().cpu().numpy()
        area = area_under_curve()
