"""Lists the files to fix. It changes nothing."""

from collections import Counter

from cifarlab.audit.settings import Finding
from cifarlab.base.text import write_csv
from cifarlab.base.workspace import AUDIT, LEDGER, PROCESSED
from cifarlab.data.dataset import Dataset
from cifarlab.models import backbone_of
from cifarlab.models.pretrained.backbone import PretrainedOptions


def run(model: str | None, options: PretrainedOptions) -> None:
    found: list[Finding] = []
    if model and (backbone := backbone_of(model)):
        from cifarlab.audit.findings import audit

        found = audit(Dataset(PROCESSED), backbone, options, LEDGER)
        counts = Counter(finding.issue for finding in found)
        listed = ", ".join(f"{count:,} {issue}" for issue, count in counts.items())
        print(f"The audit's findings: {listed or 'none'}. They are in {AUDIT}.")
    write_csv(AUDIT, Finding._fields, found)
