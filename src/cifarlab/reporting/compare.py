"""`cifarlab compare`: is one experiment better than another, and which of all is best?"""

import json
from dataclasses import asdict
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from cifarlab.base.errors import UserError
from cifarlab.base.files import Json
from cifarlab.base.text import printable
from cifarlab.evaluation.comparison import Difference, Pairing, class_changes, difference, pair
from cifarlab.evaluation.statistics import holm
from cifarlab.reporting.contenders import Contender, changes, every_contender, named

LEVEL = 0.05
SHOWN_CLASSES = 3
SHOWN_SETTINGS = 4


def compare(
    root: Path, first: str | None, second: str | None, on_test: bool, as_json: bool
) -> None:
    """One name is compared with the workspace. With none, all experiments are ranked."""
    split = "test" if on_test else "validation"
    if first is None:
        rows, others = _ranking(every_contender(root, split))
        if as_json:
            print(json.dumps(rows, indent=1))
        else:
            _print_ranking(rows, others, split)
        return
    a, b = named(root, first, split), named(root, second or "workspace", split)
    if not (pairing := pair(a.answers, b.answers)).images:
        raise UserError(
            f"{a.name} and {b.name} share no {split} image with the same label. Score both on "
            "other images with `cifarlab evaluate PATH --model NAME`."
        )
    found, by_class = difference(pairing), class_changes(pairing)
    verdict, notes = _verdict(a, b, found, split), _notes(a, b, pairing, found, split)
    differing = changes(root, a, b)
    if as_json:
        classes = [{"class": c, "difference": gain, "images": n} for c, gain, n in by_class]
        facts = {"split": split, "verdict": verdict, "notes": notes, "changes": differing}
        print(json.dumps(asdict(found) | facts | {"classes": classes}, indent=1))
        return
    lines = [verdict, *notes, ""]
    for side, right in ((a, pairing.first), (b, pairing.second)):
        seeds = f"mean of {len(right)} seeds" if len(right) > 1 else "one seed"
        lines.append(f"{right.mean():7.2%}  {side.name}: {side.model}, {seeds}")
    lines += ["", f"What differs ({a.name} | {b.name}):" if differing else "No setting differs."]
    lines += [f"  {name}: {text}" for name, text in differing.items()]
    for title, sign in (("Gained", 1), ("Lost", -1)):
        moved = [
            f"{c} {100 * g:+.1f} (of {n:,})" for c, g, n in by_class[::sign] if g * sign > 1e-9
        ]
        lines += [f"{title} most, in points: {', '.join(moved[:SHOWN_CLASSES])}"] if moved else []
    print("\n".join(map(printable, lines)))


def _verdict(a: Contender, b: Contender, found: Difference, split: str) -> str:
    if a.keys == b.keys:
        return f"{a.name} and {b.name} are the very same trained model."
    if found.p >= LEVEL:
        claim = f"No clear difference between {a.name} and {b.name}"
    else:
        word = "better" if found.difference > 0 else "worse"
        claim = f"{a.name} is {word} than {b.name}"
        if not _is_repeated(a, b) or a.classes != b.classes:
            claim = f"The model that {a.name} trained scores {word} than that of {b.name}"
    gap, low, high = (f"{100 * v:+.1f}" for v in (found.difference, found.ci_low, found.ci_high))
    return (
        f"{claim}: {gap} points (95% interval {low} to {high}, p = {found.p:.2g}) on the "
        f"{found.images:,} {split} images that both held out."
    )


def _notes(
    a: Contender, b: Contender, pairing: Pairing, found: Difference, split: str
) -> list[str]:
    """Whatever would make the verdict mislead."""
    if a.keys == b.keys:
        return []
    notes, groups = [], len(set(pairing.group.tolist()))
    if not _is_repeated(a, b):
        notes.append(
            "This leaves out the luck of training, so it does not say whose settings are better. "
            "Run both with -S 'seeds=[0,1,2]' to include it."
        )
    if groups < pairing.images:
        notes.append(f"The images count as {groups:,} groups, since those of a group are alike.")
    if pairing.regrouped:
        notes.append("Their groups differ. One that splits a group scores higher than it should.")
    if pairing.relabelled:
        notes.append(f"Left out, since their labels differ: {pairing.relabelled:,} of the images.")
    if a.classes != b.classes:
        notes.append("Their classes differ, and more classes make for more ways to be wrong.")
    chosen = [side.name for side in (a, b) if side.rivals and split == "validation"]
    if chosen:
        notes.append(
            f"The model of {' and of '.join(chosen)} is the best of several on these images, "
            "which flatters it. NAME:MODEL fixes the model."
        )
    return notes


def _is_repeated(a: Contender, b: Contender) -> bool:
    return min(len(a.keys), len(b.keys)) > 1


def _ranking(contenders: list[Contender]) -> tuple[list[Json], list[str]]:
    """Best first, by the gain over the current one on shared images. Then those on other data."""
    current = contenders[0]
    pairings = {side.name: pair(side.answers, current.answers) for side in contenders}
    alike = [side for side in contenders if side.classes == current.classes]
    ranked = [side for side in alike if pairings[side.name].images]
    ranked.sort(key=lambda side: -round(pairings[side.name].gains.mean(), 9))
    leader, *others = ranked
    against = {side.name: pair(side.answers, leader.answers) for side in others}
    gaps = {name: difference(pairing) for name, pairing in against.items() if pairing.images}
    p_values = holm({name: gap.p for name, gap in gaps.items()})
    rows = []
    for side in ranked:
        gap, right = gaps.get(side.name), pairings[side.name].first
        rows.append(
            {
                "experiment": side.name,
                "model": side.model,
                "seeds": len(side.keys),
                "accuracy": float(right.mean()),
                "images": right.shape[1],
                "difference": gap and gap.difference,
                "p": p_values.get(side.name),
                "settings": {
                    name: value
                    for name, value in side.settings.items()
                    if leader.settings.get(name, value) != value and name != "model"
                },
            }
        )
    return rows, sorted(set(pairings) - {side.name for side in ranked})


def _print_ranking(rows: list[Json], others: list[str], split: str) -> None:
    numbers = [Column(n, justify="right", no_wrap=True) for n in ("Right", "Images", "Gap", "p")]
    name, model, settings = (
        Column(n, overflow="fold") for n in ("Experiment", "Model", "Unlike the first")
    )
    table = Table(
        name,
        model,
        *numbers,
        settings,
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        collapse_padding=True,
    )
    for row in rows:
        unlike = [f"{key.rpartition('.')[2]}={value}" for key, value in row["settings"].items()]
        if unlike[SHOWN_SETTINGS:]:
            unlike[SHOWN_SETTINGS:] = [f"+{len(unlike) - SHOWN_SETTINGS}"]
        cells = [
            row["experiment"],
            row["model"] + (f" x{row['seeds']}" if row["seeds"] > 1 else ""),
            f"{row['accuracy']:.1%}",
            f"{row['images']:,}",
            "" if row["p"] is None else f"{100 * row['difference']:+.1f}",
            "" if row["p"] is None else f"{row['p']:.3f}".replace("0.000", "<0.001"),
            " ".join(unlike),
        ]
        table.add_row(*(Text(printable(cell)) for cell in cells))
    console = Console(markup=False, highlight=False)
    console.print(table)
    console.print(
        f"\nEach experiment's best model, on {split} images. Gap is the points behind the first, "
        "on the images that both held out. It may be luck if p is above 0.05, or with one seed. "
        "For more on two of them: cifarlab compare A B"
    )
    if others:
        console.print(
            printable(f"Left out, with other classes or {split} images: {', '.join(others)}")
        )
