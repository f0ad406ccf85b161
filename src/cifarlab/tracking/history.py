"""Fills the store from the workspace, and from the experiments and commits in DVC's cache."""

from pathlib import Path

from cifarlab.base.errors import UserError, warn
from cifarlab.base.workspace import real_root
from cifarlab.runs.experiments import current_names, history, open_revision
from cifarlab.runs.results import Result, stored_names
from cifarlab.tracking.runs import log_result, sync
from cifarlab.tracking.store import Store


def sync_workspace(store: Store, root: Path, everything: bool) -> list[Result]:
    """With `everything`, the history goes first. Return the workspace's results."""
    results, current = [Result.read(root, n) for n in stored_names(root)], current_names(root)
    added = sync_history(store) if everything else []
    # What earlier experiments left behind is logged, but is not ranked with today's models.
    added += [r.name for r in results if r.name not in current and log_result(store, r)[1]]
    added += sync(store, [result for result in results if result.name in current])
    print(f"Logged {', '.join(sorted(set(added)))}." if added else "MLflow is up to date.")
    return results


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
