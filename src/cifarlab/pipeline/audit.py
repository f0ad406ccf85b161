def run(model, options):
    from cifarlab.base.text import write_csv
    from cifarlab.base.workspace import AUDIT

    write_csv(AUDIT, ["file", "split", "issue", "label", "suggestion", "score", "other_file"], [])
