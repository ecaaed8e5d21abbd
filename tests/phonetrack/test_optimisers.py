from functools import partial

import pytest
import torch

from phonetrack.optimisers import AdamW, Muon, Sgd


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (partial(Sgd, momentum=0.9), partial(torch.optim.SGD, momentum=0.9)),
        (partial(Sgd, momentum=0), torch.optim.SGD),
        (
            partial(AdamW, weight_decay=0.1, memory=0.98),
            partial(torch.optim.AdamW, betas=(0.9, 0.98), weight_decay=0.1),
        ),
    ],
)
def test_steps_are_those_of_torchs_classes(ours, theirs):
    weights = [torch.linspace(-1, 2, 7).requires_grad_() for _ in range(2)]
    steps = partial(ours(weights[:1]).step, 0.05), theirs(weights[1:], lr=0.05).step
    for own, step in list(zip(weights, steps, strict=True)) * 5:
        own.grad = own.detach() ** 3
        step()
    torch.testing.assert_close(*weights)


@pytest.mark.parametrize("shape", [(8, 24), (24, 8)])
def test_muon_steps_as_torchs_does(shape):
    gradients = torch.randn(3, *shape, generator=torch.Generator().manual_seed(0))
    ours, theirs = torch.ones(shape, requires_grad=True), torch.ones(shape, requires_grad=True)
    muon = Muon([ours], 0.1, torch.float32)
    reference = torch.optim.Muon([theirs], 0.1, 0.1, 0.9, ns_steps=4, adjust_lr_fn="match_rms_adamw")
    for gradient in gradients:
        ours.grad, theirs.grad = gradient.clone(), gradient.clone()
        muon.step(0.1)
        reference.step()
    torch.testing.assert_close(ours, theirs, atol=5e-3, rtol=0)
