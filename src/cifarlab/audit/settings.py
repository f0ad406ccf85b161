"""The `audit` section of params.yaml."""

from cifarlab.params import Settings, key


class AuditSettings(Settings):
    model: str = key("none", "a pretrained model whose features find wrong labels and odd images")
