"""ResNet-18, pretrained on ImageNet."""

from cifarlab.models.pretrained import resnet
from cifarlab.models.pretrained.backbone import Backbone, PretrainedOptions

Options = PretrainedOptions

BACKBONE = Backbone(
    repository="timm/resnet18.a1_in1k",
    revision="491b427b45c94c7fb0e78b5474cc919aff584bbf",
    sha256="80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612",
    credit=resnet.CREDIT,
    define=resnet.define,
    blocks=8,
    choices={"the last block": [range(512)]},
    fine_tuning_rate=3e-4,
)
