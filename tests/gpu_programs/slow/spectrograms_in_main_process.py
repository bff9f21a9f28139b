"""A Dataset computes its features, and the DataLoader has no workers."""

# slow: gpu-starved
# fix: num_workers=(\d+)
import numpy as np
import torch
from laps import FIXED, PRINTED, laps
from torch import nn
from torch.utils.data import DataLoader, Dataset


class Recordings(Dataset):
    def __init__(self):
        self.waves = np.random.default_rng(0).standard_normal((64, 256, 512))

    def __len__(self):
        return 1_000_000

    def __getitem__(self, index):
        spectrum = np.log1p(np.abs(np.fft.rfft(self.waves[index % 64])))  # here
        return torch.from_numpy(spectrum[:16, :64].astype(np.float32)), index % 10


workers = {"num_workers": PRINTED, "pin_memory": True, "persistent_workers": True} if FIXED else {}
batches = iter(DataLoader(Recordings(), batch_size=32, **workers))
model = nn.Sequential(
    nn.Flatten(),
    nn.Linear(1024, 8192),
    nn.ReLU(),
    nn.Linear(8192, 16384),
    nn.ReLU(),
    nn.Linear(16384, 10),
).cuda()
optimizer = torch.optim.Adam(model.parameters())
for _ in laps(torch.cuda.synchronize):
    features, labels = (part.cuda(non_blocking=True) for part in next(batches))
    loss = nn.functional.cross_entropy(model(features), labels)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
del batches  # at exit, PyTorch would wait 5 s for each persistent worker
