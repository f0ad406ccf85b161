"""ResNet-50, pretrained on ImageNet."""

from cifarlab.models.pretrained import resnet
from cifarlab.models.pretrained.backbone import Backbone, PretrainedOptions

Options = PretrainedOptions

BACKBONE = Backbone(
    repository="timm/resnet50.a1_in1k",
    revision="767268603ca0cb0bfe326fa87277f19c419566ef",
    sha256="773525d5821de224f8f30c33377b7a795d7863e08522698200d3217d3f2a41bb",
    credit=resnet.CREDIT,
    define=resnet.define,
    blocks=16,
    choices={"the last block": [range(2048)]},
    fine_tuning_rate=3e-4,
)
