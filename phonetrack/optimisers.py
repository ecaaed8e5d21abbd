"""Optimisers whose whole `state` is a list of tensors, and which take their learning rate at each step.

They use torch's own steps where it has them, but not its classes, which take over a second to import its compiler.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor
from torch.optim.adamw import adamw
from torch.optim.sgd import sgd

MOMENTUM = 0.9
NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)  # the published quintic, which drives singular values toward 1
NEWTON_SCHULZ_STEPS = 4


def _gradients(parameters: list[Tensor]) -> list[Tensor]:
    return [torch.zeros_like(each) if each.grad is None else each.grad for each in parameters]


class Sgd:
    def __init__(self, parameters: Iterable[Tensor], momentum: float) -> None:
        self._parameters, self._momentum = list(parameters), momentum
        self.state: list[Any] = [torch.zeros_like(each) if momentum else None for each in self._parameters]

    @torch.no_grad()
    def step(self, learning_rate: float) -> None:
        plain: dict[str, Any] = {"weight_decay": 0, "dampening": 0, "nesterov": False, "maximize": False, "fused": True}
        sgd(
            self._parameters,
            _gradients(self._parameters),
            self.state,
            lr=learning_rate,
            momentum=self._momentum,
            **plain,
        )


class AdamW:
    def __init__(self, parameters: Iterable[Tensor], weight_decay: float, memory: float = 0.999) -> None:
        self._parameters = list(parameters)
        self._means, self._squares = ([torch.zeros_like(each) for each in self._parameters] for _ in range(2))
        self._steps = [each.new_zeros(()) for each in self._parameters]
        self.state = [*self._means, *self._squares, *self._steps]
        self._options: dict[str, Any] = {"beta1": 0.9, "beta2": memory, "weight_decay": weight_decay, "eps": 1e-8}
        self._options |= {"amsgrad": False, "maximize": False, "fused": True}

    @torch.no_grad()
    def step(self, learning_rate: float) -> None:
        gradients = _gradients(self._parameters)
        adamw(
            self._parameters, gradients, self._means, self._squares, [], self._steps, lr=learning_rate, **self._options
        )


class Muon:
    """Momentum, orthogonalised (Jordan et al. 2024). It needs about half of Adam's epochs here.

    torch's computes in bfloat16 even on processors where that is many times slower.
    """

    def __init__(self, matrices: Iterable[Tensor], weight_decay: float, dtype: torch.dtype) -> None:
        self._matrices, self._weight_decay, self._dtype = list(matrices), weight_decay, dtype
        self.state = [torch.zeros_like(matrix) for matrix in self._matrices]

    @torch.no_grad()
    def step(self, learning_rate: float) -> None:
        linear, cubic, quintic = NEWTON_SCHULZ
        for matrix, momentum in zip(self._matrices, self.state, strict=True):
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
