"""An acoustic network of your own: a few dilated convolutions. In this folder:

    phonetrack train CORPUS --out model --set network.kind=conv_network:ConvNetwork

The model holds the network as ONNX, so `recognize` and `talk` do not need this file. To train it further, name the
module: `phonetrack adapt model CORPUS --out adapted --import conv_network`.
"""

from torch import Tensor, nn

from acoustics.training.networks import Network


class ConvNetwork(Network):
    def build(self, inputs: int, states: int) -> None:
        width = self.settings.width  # `--set network.width=...` and the other settings are yours to use
        self.first = nn.Conv1d(inputs, width, 5, padding=2)
        self.later = nn.ModuleList(nn.Conv1d(width, width, 3, padding=step, dilation=step) for step in (2, 4, 8))
        self.norm = nn.LayerNorm(width)
        self.output = nn.Linear(width, states)

    def forward(self, frames: Tensor) -> Tensor:
        """From one recording (frames, inputs) to a logit for each state of each frame."""
        hidden = self.first(frames.transpose(0, 1)[None]).relu()
        for layer in self.later:
            hidden = hidden + layer(hidden).relu()
        return self.output(self.norm(hidden[0].transpose(0, 1)))
