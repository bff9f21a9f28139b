"""One row of a table has a gap, and its NaN reaches BCELoss long after training has settled.

By then every launch repeats an earlier one, and most of them share their progress markers.
"""

# cause: device-assert
# summary: binary_cross_entropy|BCELoss
# fix: NaN

import torch
from torch import nn

BATCHES, ROWS, COLUMNS = 300, 64, 40

torch.manual_seed(0)
table = torch.randn(BATCHES, ROWS, COLUMNS)
table[250, 7, 3] = float("nan")
labels = (torch.rand(BATCHES, ROWS, 1) < 0.3).float().cuda()
table = table.cuda()

model = nn.Sequential(nn.Linear(COLUMNS, 64), nn.Tanh(), nn.Linear(64, 1), nn.Sigmoid()).cuda()
optimizer = torch.optim.Adam(model.parameters())
criterion = nn.BCELoss()
for features, clicked in zip(table, labels, strict=True):
    optimizer.zero_grad()
    chance = model(features.clone())
    loss = criterion(chance, clicked.clone())  # here
    loss.backward()
    optimizer.step()
print(loss.item())
