"""The table of models, in the same words for the terminal and the page."""

from rich import box
from rich.console import Console
from rich.table import Table

from cifarlab.base.files import Json

SIGNIFICANCE = 0.05


def cells(summary: dict[str, Json]) -> list[dict[str, str]]:
    rows = []
    for model, row in summary.items():
        spread = (
            "" if row["test_accuracy_std"] is None else f" ±{row['test_accuracy_std'] * 100:.1f}"
        )
        rows.append(
            {
                "Model": model,
                "Validation": "" if row["val_accuracy"] is None else f"{row['val_accuracy']:.1%}",
                "Test": f"{row['test_accuracy']:.1%}{spread}",
                "95% range": f"{row['test_ci_low'] * 100:.1f}-{row['test_ci_high'] * 100:.1f}",
                "Against leader": _verdict(row, next(iter(summary.values()))),
                "Balanced": f"{row['balanced_accuracy']:.1%}",
                "Loss": f"{row['test_loss']:.3f}",
                "Parameters": f"{row['parameters']:,}",
                "Time": f"{row['train_seconds']:,.0f} s",
            }
        )
    return [{name: text for name, text in row.items() if rows[0][name]} for row in rows]


def _verdict(row: Json, leader: Json) -> str:
    if row["val_accuracy"] is None:
        return ""
    if row is leader:
        return "leader"
    p = row["p_vs_leader"]
    side = "worse" if row["test_accuracy"] < leader["test_accuracy"] else "better"
    return f"{side if p < SIGNIFICANCE else 'unclear'}, {'p<0.001' if p < 0.001 else f'p={p:.2g}'}"


def explanation(summary: dict[str, Json]) -> str:
    first = next(iter(summary.values()))
    if first["val_accuracy"] is None:
        text = "Without a validation split nothing is ranked. The 95% range covers"
    else:
        text = "Ranked on validation. The 95% range and the paired test against the leader cover"
    text += " the luck of the test images, not of training."
    if first["test_accuracy_std"] is None:
        return text + " For that, add seeds: -S 'seeds=[0,1,2]'."
    return text + " Figures are means over seeds, and ± is the standard deviation between them."


def print_leaderboard(summary: dict[str, Json]) -> None:
    rows, console = cells(summary), Console(markup=False, highlight=False)
    dropped = {"Loss"} if console.width >= 100 else {"Loss", "Parameters"}
    if all(row["balanced_accuracy"] == row["test_accuracy"] for row in summary.values()):
        dropped.add("Balanced")
    columns = [name for name in rows[0] if name not in dropped]
    table = Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for row in rows:
        table.add_row(*(row[name] for name in columns))
    console.print(table, explanation(summary))
