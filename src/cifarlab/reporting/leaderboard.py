"""The table of models, in the same words for the terminal and the page."""

from cifarlab.runs.records import Standing

SIGNIFICANCE = 0.05


def cells(summary: dict[str, Standing]) -> list[dict[str, str]]:
    rows, leader = [], next(iter(summary.values()))
    for model, row in summary.items():
        spread = "" if row.test_accuracy_std is None else f" ±{row.test_accuracy_std * 100:.1f}"
        standing = "leader" if row.val_accuracy is not None and len(summary) > 1 else ""
        if (p := row.p_vs_leader) is not None:
            standing = f"{against_leader(row, leader)}, {'p<0.001' if p < 0.001 else f'p={p:.2g}'}"
        rows.append(
            {
                "Model": model,
                "Validation": "" if row.val_accuracy is None else f"{row.val_accuracy:.1%}",
                "Test": f"{row.test_accuracy:.1%}{spread}",
                "95% range": f"{row.test_ci_low * 100:.1f}-{row.test_ci_high * 100:.1f}",
                "Against leader": standing,
                "Balanced": f"{row.balanced_accuracy:.1%}",
                "Loss": f"{row.test_loss:.3f}",
                "Parameters": f"{row.parameters:,}",
                "Time": f"{row.train_seconds:,.0f} s",
            }
        )
    return [{name: text for name, text in row.items() if rows[0][name]} for row in rows]


def against_leader(row: Standing, leader: Standing) -> str:
    if row.p_vs_leader is None or row.p_vs_leader >= SIGNIFICANCE:
        return "unclear"
    return "worse" if row.test_accuracy < leader.test_accuracy else "better"


def text_table(summary: dict[str, Standing], width: int) -> list[str]:
    rows, dropped = cells(summary), {"Loss"} if width >= 100 else {"Loss", "Parameters"}
    if all(row.balanced_accuracy == row.test_accuracy for row in summary.values()):
        dropped.add("Balanced")
    columns = [[name, *(row[name] for row in rows)] for name in rows[0] if name not in dropped]
    padded = [[cell.ljust(max(map(len, column))) for cell in column] for column in columns]
    return ["  ".join(line).rstrip() for line in zip(*padded, strict=True)]
