"""Muon (Jordan et al. 2024): momentum, orthogonalised. It needs about half of Adam's epochs here.

torch has one too, but it computes in bfloat16 even on processors where that is many times slower.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

MOMENTUM = 0.9
NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)  # the published quintic, which drives singular values toward 1
NEWTON_SCHULZ_STEPS = 4


class Muon:
    def __init__(self, matrices: Sequence[Tensor], weight_decay: float, dtype: torch.dtype) -> None:
        self._matrices, self.momenta = matrices, [torch.zeros_like(matrix) for matrix in matrices]
        self._weight_decay, self._dtype = weight_decay, dtype

    @torch.no_grad()
    def step(self, learning_rate: float) -> None:
        linear, cubic, quintic = NEWTON_SCHULZ
        for matrix, momentum in zip(self._matrices, self.momenta, strict=True):
            assert matrix.grad is not None
            update = matrix.grad.lerp(momentum.lerp_(matrix.grad, 1 - MOMENTUM), MOMENTUM)
            tall = len(matrix) > matrix.shape[1]
            update = (update / (update.norm() + 1e-7)).to(self._dtype)
            update = update.T if tall else update
            for _ in range(NEWTON_SCHULZ_STEPS):
                gram = update @ update.T
                factor = torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic)
                update = torch.addmm(update, factor, update, beta=linear)
            # This scale gives the update the size of Adam's, so that one learning rate serves both.
            size = 0.2 * max(matrix.shape) ** 0.5 * learning_rate
            matrix.mul_(1 - learning_rate * self._weight_decay).sub_(update.T if tall else update, alpha=size)
