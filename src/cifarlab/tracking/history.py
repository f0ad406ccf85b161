"""Fills the store from every experiment and commit whose outputs DVC's cache holds."""

from cifarlab.base.errors import UserError, warn
from cifarlab.base.workspace import real_root
from cifarlab.runs.experiments import history, open_revision
from cifarlab.tracking.runs import sync
from cifarlab.tracking.store import Store


def sync_history(store: Store) -> list[str]:
    """Return the names that needed logging."""
    added, skipped = [], []
    for revision in history(real_root()):
        experiment = revision.name if revision.baseline else None
        try:
            with open_revision(real_root(), revision) as results:
                added += sync(store, results, experiment, update=False)
        except UserError as error:
            skipped += [error] if experiment else []  # A clone lacks most commits' outputs.
    if skipped:
        warn(f"Left out {len(skipped)} of the experiments. {skipped[-1]}")
    store.rebuild_note.unlink(missing_ok=True)
    return added
