"""Each sample comes from a slow store, and the DataLoader has one worker."""

# slow: gpu-starved
# fix: Multiply the DataLoader's num_workers by (\d+)
import time

import torch
from laps import FIXED, PRINTED, laps
from torch import nn
from torch.utils.data import DataLoader, Dataset


class RemoteImages(Dataset):
    def __len__(self):
        return 1_000_000

    def __getitem__(self, index):
        time.sleep(0.001)
        return torch.full((3, 32, 32), float(index % 7)), index % 10


loader = DataLoader(RemoteImages(), 32, num_workers=PRINTED if FIXED else 1, pin_memory=True)
batches = iter(loader)
blocks = [
    nn.Sequential(nn.Conv2d(width, 512, 3, padding=1), nn.ReLU())
    for width in (3, 512, 512, 512, 512)
]
model = nn.Sequential(*blocks, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(512, 10)).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=1e-4)
for _ in laps(torch.cuda.synchronize):
    images, labels = next(batches)  # here
    logits = model(images.cuda(non_blocking=True))
    loss = nn.functional.cross_entropy(logits, labels.cuda(non_blocking=True))
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
