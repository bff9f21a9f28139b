"""A Dataset waits for a server to send each sample, and the DataLoader has no workers."""

# slow: gpu-starved
# fix: num_workers=(\d+)
import time

import torch
from laps import FIXED, PRINTED, laps
from torch import nn
from torch.utils.data import DataLoader, Dataset


class StoredEmbeddings(Dataset):
    def __len__(self):
        return 1_000_000

    def __getitem__(self, index):
        time.sleep(0.007)  # here
        return torch.full((1024,), float(index % 7)), index % 10


workers = {"num_workers": PRINTED, "pin_memory": True, "persistent_workers": True} if FIXED else {}
batches = iter(DataLoader(StoredEmbeddings(), batch_size=8, **workers))
model = nn.Sequential(
    nn.Linear(1024, 8192), nn.ReLU(), nn.Linear(8192, 16384), nn.ReLU(), nn.Linear(16384, 10)
).cuda()
optimizer = torch.optim.Adam(model.parameters())
for _ in laps(torch.cuda.synchronize):
    features, labels = (part.cuda(non_blocking=True) for part in next(batches))
    loss = nn.functional.cross_entropy(model(features), labels)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
del batches  # at exit, PyTorch would wait 5 s for each persistent worker
