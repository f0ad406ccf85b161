import json
import shlex
import zipfile
from contextlib import suppress

import pytest
from dvc.utils.hydra import apply_overrides

from cifarlab.base.errors import UserError
from cifarlab.data.inspect import inspect
from cifarlab.data.listing import list_source
from cifarlab.data.own.doubt import DoubtError
from cifarlab.data.settings import DataSettings
from cifarlab.params import parse_value, read_yaml

KINDS = ("ash", "elm", "oak")
TREES = [(KINDS[n % 3], n) for n in range(24)]


def write(root, names, tables=None):
    files = {name: name for name in names} | (tables or {})
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def listed(root, names=(), tables=None, **keys):
    write(root, names, tables)
    return list_source(DataSettings(source=root, **keys), root)


def layout(*arguments, **keys):
    items = [item for item in listed(*arguments, **keys).items if item.status != "not an image"]
    return {i.name: (i.split, i.label) if i.status == "used" else i.status for i in items}


def trees(pattern, held_out=None, splits=(None, None)):
    """Each file's right reading. The last quarter follows the second pattern."""
    return {
        (pattern if n < 18 else held_out or pattern).format(kind=kind, n=n, side="ab"[n % 2]): (
            splits[n >= 18],
            kind,
        )
        for kind, n in TREES
    }


def rows(line, header="", which=slice(None)):
    values = (
        {"kind": kind, "n": n, "number": n % 3, "side": "ab"[n % 2], "subject": n % 12}
        | {name: int(name == kind) for name in KINDS}
        | {"phase": "train" if n < 18 else "round2", "late": n >= 18}
        for kind, n in TREES[which]
    )
    return header + "".join(line.format(**row) + "\n" for row in values)


def answers(error):
    """The keys that each offered line sets, once a shell and the command have read it."""
    lines = [shlex.split(line) for line in str(error).splitlines() if line.startswith("    -S")]
    pairs = [[part.removeprefix("data.").partition("=") for part in line[1::2]] for line in lines]
    return [{key: parse_value(value) for key, _, value in line} for line in pairs]


HELD, EARLY, LATE = ("train", "test"), slice(18), slice(18, None)
FLAT = trees("img/p{n}.jpg")
VEHICLES = ("train", "bus")


@pytest.mark.parametrize(
    "expected",
    [
        {"cat/1.jpg": (None, "cat"), "dog/old/2.JPG": (None, "dog"), "3.jpg": "unlabelled"},
        {"pets/all/cat/1.jpg": (None, "cat"), "pets/all/犬 (big)/1.png": (None, "犬 (big)")},
        {"train/1.jpg": (None, "train"), "bus/1.jpg": (None, "bus"), "car/1.jpg": (None, "car")},
        {"train/1.jpg": (None, "train"), "bus/1.jpg": (None, "bus")},
        {"train station/1.jpg": (None, "train station"), "test tube/1.jpg": (None, "test tube")},
        {"valid/1.jpg": (None, "valid"), "invalid/1.jpg": (None, "invalid")},
        {"mask/1.png": (None, "mask"), "no_mask/1.png": (None, "no_mask")},
        {"train/a/1.jpg": ("train", "a"), "train/b/1.jpg": ("train", "b")},
        {
            "Training_Set/cat/1.jpg": ("train", "cat"),
            "Training_Set/cat/2.jpg": ("train", "cat"),
            "Training_Set/train/1.jpg": ("train", "train"),
            "valid/Cat/1.jpg": ("val", "cat"),
            "seg_test/seg_test/train/1.jpg": ("test", "train"),
            "pred/1.jpg": "unlabelled",
        },
        trees("train/{kind}/{n}.jpg", splits=("train", "train")) | {"test1/1.jpg": "unlabelled"},
        trees("cars_train/{kind}/{n}.jpg", "cars_test/{kind}/{n}.jpg", HELD),
        trees("TrainSet/{kind}/{n}.jpg", "hold-out/{kind}/{n}.jpg", HELD),
        trees("train2017/v/{kind}/{n}.jpg", "val2017/v/{kind}/{n}.jpg", ("train", "val")),
        trees("{kind}/training/{n}.jpg", "{kind}/testing/{n}.jpg", HELD),
        trees("learn/{kind}/{n}.jpg", "test/{kind}/{n}.jpg", (None, "test")),
        trees("{kind}/{n}.jpg", "test/{kind}/{n}.jpg", (None, "test")),
        trees("batch_1/{kind}/{n}.jpg", "batch_2/{kind}/{n}.jpg"),
        trees("{kind}/2019/IMG_{n}.jpg", "{kind}/2020/DSC{n}.jpg"),
        trees("{kind}/IMG_{n}.jpg", "{kind}/DSC_{n}.jpg"),
        trees("{kind}/{kind} {side}_{n}.jpg"),
        trees("{kind} ({n}).jpg"),
        trees("{kind}_{n}.jpg") | {"IMG_1.jpg": "unlabelled", "IMG_2.jpg": "unlabelled"},
        trees("{kind} {n}.jpg") | {"old/a.jpg": "unlabelled", "best/b.jpg": "unlabelled"},
        trees("train_{kind}/{n}.jpg", "test_{kind}/{n}.jpg", HELD),
        {f"{kind}/{kind} {age}/1.jpg": (None, kind) for kind in VEHICLES for age in ("old", "new")},
        {f"{kind}/{split}/1.jpg": (split, kind) for kind in VEHICLES for split in HELD},
        trees("{kind}{n}.jpg"),
        trees("all/{n:04}-{kind}.png"),
        trees("Images/{kind}_{n}.jpg", "Test_Images/{kind}_{n}.jpg", (None, "test")),
        trees("train/{kind}.{n}.jpg", splits=("train", "train"))
        | {f"test/{n}.jpg": "unlabelled" for n in range(60)},
    ],
    ids=lambda expected: next(iter(expected)),
)
def test_paths_give_splits_and_classes(expected, tmp_path):
    clutter = [".DS_Store", "cat/Thumbs.db", "__MACOSX/cat/._1.jpg", "cat/.ipynb_checkpoints/1.jpg"]
    assert layout(tmp_path, [*expected, *clutter]) == expected


@pytest.mark.parametrize(
    "names",
    [("IMG_{}", "DSC{}"), ("PXL_{}", "Screenshot {}"), ("{}", "{}b"), ("IMG_E{}", "FB_IMG_{}")],
)
def test_cameras_names_are_no_classes(names, tmp_path):
    with pytest.raises(UserError, match="fewer than two classes"):
        layout(tmp_path, [f"{name.format(n)}.jpg" for name in names for n in range(9)])


@pytest.mark.parametrize(
    "table",
    [
        "id,label\n10,cat\n02,dog\n",
        "\ufeffID;Label\r\n02;dog\r\n\r\n;\r\n10;cat\r\n",
        "My pets, 2024\n\nlabel\tnotes\tFile Name\ncat\t\t10.PNG\ndog\tx, y\timg\\02.png\n",
        '10.png, "cat"\n2,dog',
        "id,label\n10.0,cat\n2.0,dog\n",
        "Foto;Tier\n10;cat\n02;dog\n",
        ",id,label\n2,10,cat\n3,2,dog\n",
        "file|label\nC:\\old\\10.png|cat\xa0\nhttps://a.example/02.png?x=1|dog\n".encode("cp1252"),
        "file\tlabel\r\n10.png\tcat\r\n02.png\tdog\r\n".encode("utf-16"),
    ],
)
def test_a_table_is_joined_by_name_however_it_was_saved(table, tmp_path):
    found = layout(tmp_path, ["img/02.png", "img/10.png", "img/3.png"], {"Labels.CSV": table})
    assert found == {
        "img/02.png": (None, "dog"),
        "img/10.png": (None, "cat"),
        "img/3.png": "unlabelled",
    }


@pytest.mark.parametrize("labels", [("niño", "pájaro"), ("cão", "maçã"), ("Kätzchen", "blå")])
@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16"])
def test_accents_survive(labels, encoding, tmp_path):
    table = "file;label\n1.jpg;{}\n2.jpg;{}\n".format(*labels).encode(encoding)
    found = layout(tmp_path, ["1.jpg", "2.jpg"], {"labels.csv": table})
    assert tuple(label for _, label in found.values()) == labels


def studio_task(kind, n):
    chosen = {"result": [{"value": {"choices": [kind]}}]}
    return {"id": n, "data": {"image": f"/data/upload/1/{n:08x}-p{n}.jpg"}, "annotations": [chosen]}


@pytest.mark.parametrize(
    ("expected", "tables"),
    [
        (FLAT, {"a.csv": rows("p{n},{ash},{elm},{oak}", "file,ash,elm,oak\n")}),
        (FLAT, {"a.txt": rows("img/p{n}.jpg {kind}")}),
        (FLAT, {"a.jsonl": rows('{{"file_name": "p{n}.jpg", "label": "{kind}"}}')}),
        (FLAT, {"a.json": json.dumps({f"p{n}.jpg": kind for kind, n in TREES})}),
        (FLAT, {"a.json": json.dumps([studio_task(*tree) for tree in TREES], indent=1)}),
        (FLAT, {f"{k}.txt": rows("p{n}", "", slice(n, None, 3)) for n, k in enumerate(KINDS)}),
        (
            trees("images_1/p{n}.jpg", "images_2/p{n}.jpg"),
            {"meta.csv": rows("{side},p{n},{kind}", "sex,image_id,diagnosis\n")},
        ),
        (
            trees("img/p{n}.jpg", splits=HELD),
            {
                "train.csv": rows("p{n},{kind}", "", EARLY),
                "eval.csv": rows("p{n},{kind}", "", LATE),
            },
        ),
        (
            trees("img/p{n}.jpg", splits=("train", "val")),
            {"a.csv": rows("p{n},{kind},{late}", "path,label,is_valid\n")},
        ),
        (
            trees("train/p{n}.jpg", splits=("train", "val")),
            {"train.csv": rows("p{n},{kind}", "", EARLY), "val.csv": rows("p{n},{kind}", "", LATE)},
        ),
        (
            trees("{kind}/a {n}.jpg", splits=(None, "test")),
            {"lists/test.txt": rows("{kind}/a {n}", "", LATE), "trainval.txt": rows("a {n}.jpg")},
        ),
        (
            trees("train/{kind}/p{n}.jpg", "val/p{n}.jpg", ("train", "val")),
            {
                "train.txt": rows("{kind}/p{n}.jpg {number}", "", EARLY),
                "val.txt": rows("p{n}.jpg {number}", "", LATE),
            },
        ),
        (
            trees("train/{kind}/p{n}.jpg", "test/p{n}.jpg", HELD),
            {"test.csv": rows("p{n},{kind}", "id,label\n", LATE)},
        ),
        (trees("{kind}/p{n}.jpg"), {"notes.csv": rows("p{n},{side}", "file,camera\n")}),
        (trees("{kind}/p{n}.jpg"), {"notes.csv": rows("p{n},{side}", "file,label\n", slice(4))}),
        (trees("{kind}/{n}.jpg"), {"classes.txt": "1 ash\n2 elm\n3 oak\n", "a.json": "{"}),
        (trees("{kind}_{n}.jpg"), {"list.txt": rows("{kind}_{n} {side} {number}")}),
        (trees("{kind}_{n}.jpg"), {"sizes.csv": rows("{kind}_{n},{n}0,{n}1", "file,w,h\n")}),
    ],
)
def test_tables_are_weighed_against_the_paths(expected, tables, tmp_path):
    assert layout(tmp_path, expected, tables) == expected


def test_each_sheet_of_a_workbook_is_a_table(tmp_path):
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    row = "<table:table-row>" + cell.format("p{n}") + cell.format("{kind}") + "</table:table-row>"
    sheets = "".join(
        f'<table:table table:name="{name}">{rows(row, "", part)}</table:table>'
        for name, part in (("Train", EARLY), ("Test", LATE))
    )
    with zipfile.ZipFile(tmp_path / "labels.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr("content.xml", f"<office:document {spaces}>{sheets}</office:document>")
    assert layout(tmp_path, FLAT) == trees("img/p{n}.jpg", splits=HELD)


def test_kaggles_layout_leaves_its_test_images_unlabelled(tmp_path):
    tables = {"trainLabels.csv": "id,label\n1,a\n2,b\n3,b", "sampleSubmission.csv": "id,label\n1,a"}
    assert layout(tmp_path, ["train/1.png", "train/2.png", "test/1.png", "test/3.png"], tables) == {
        "train/1.png": ("train", "a"),
        "train/2.png": ("train", "b"),
        "test/1.png": "unlabelled",
        "test/3.png": "unlabelled",
        "3": "missing",
    }


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("id,label\n2,a\n3,b\n2,b", "line 4: .* labelled 'b' here and 'a' before"),
        ("id,label\n1,a\n2,b", "line 2: '1' could be x/1.jpg or x/1.png"),
        ("id,label\n2,a,big\n3,b", "line 2: the cells do not fit"),
        ("id,label\n8,a\n9,b", "names none of the images"),
        ("id,label\n2,a\n3,a|b", "line 3: x/3.png has several labels"),
        ("id,label\n2,a\n3,b\n1.png,b a", "line 4: x/1.png has several labels"),
        ("id,a,b\n2,1,0\n3,1,1", "line 3: x/3.png has several labels"),
    ],
)
def test_a_faulty_table_names_the_cause(table, message, tmp_path):
    with pytest.raises(UserError, match=message):
        layout(tmp_path, ["x/1.png", "x/1.jpg", "x/2.png", "x/3.png"], {"labels.csv": table})


DOUBTS = [
    (trees("site {side}/{kind}/{n}.jpg"), {}),
    (trees("{kind}/from {side}/{n}.jpg"), {}),
    (trees("farm {side}/{kind}_{n}.jpg"), {}),
    (trees("data/{kind}/{n}.jpg") | {"docs/plot.png": "unlabelled"}, {}),
    (trees("train/{kind}/{n}.jpg", "Phase [2], l'été/{kind}/{n}.jpg", HELD), {}),
    (trees("{kind}_{n}.jpg"), {"notes.csv": rows("{kind}_{n},{side}", "file,label\n", slice(4))}),
    (trees("{kind}/{n}.jpg") | {"test/9.jpg": "unlabelled"}, {}),
    (trees("{kind}/{n}.jpg") | {"Unsorted/9.jpg": "excluded"}, {}),
    ({f"{kind}/{year}/1.jpg": (None, kind) for kind in VEHICLES for year in (2019, 2020)}, {}),
    (FLAT, {"a.csv": rows("p{n},{side},{kind}", "file,hand,Größe $(x)\n")}),
    (FLAT, {"a.csv": rows("p{n},{side},{kind}", "file,category,species\n")}),
    (
        FLAT,
        {"a.csv": rows("p{n},{side}", "id,label\n"), "b.csv": rows("p{n},{kind}", "id,label\n")},
    ),
    (trees("{kind}/p{n}.jpg"), {"notes.csv": rows("p{n},{side}", "file,category\n")}),
    (
        trees("img/p{n}.jpg", splits=HELD),
        {"a.csv": rows("p{n},{kind},{phase}", "file,label,split\n")},
    ),
    (
        trees("img/p{n}.jpg", splits=HELD),
        {"train.csv": rows("p{n},{kind}", "", EARLY), "late.csv": rows("p{n},{kind}", "", LATE)},
    ),
]


@pytest.mark.parametrize(("expected", "tables"), DOUBTS)
def test_a_doubt_offers_the_right_reading_ready_to_paste(expected, tables, tmp_path):
    with pytest.raises(DoubtError) as doubt:
        layout(tmp_path / "data", expected, tables)
    offered = answers(doubt.value)
    readings = []
    for keys in offered:
        with suppress(DoubtError):  # A wrong answer may raise another question.
            readings.append(layout(tmp_path / "data", **keys))
    assert readings.count(expected) == 1

    (params := tmp_path / "params.yaml").write_text(DataSettings().model_dump_json())
    for line, keys in zip(str(doubt.value).splitlines()[2::2], offered, strict=True):
        apply_overrides(params, [part.removeprefix("data.") for part in shlex.split(line)[1::2]])
        assert keys.items() <= read_yaml(params).items()


@pytest.mark.parametrize(
    "names",
    [
        [f"2023-05-1{n % 2}/IMG_{n}.jpg" for n in range(8)],
        [f"DCIM/10{n % 2}APPLE/IMG_{n}.jpg" for n in range(8)],
        ["old/a.jpg", "best/b.jpg", *(f"IMG_{n}.jpg" for n in range(8))],
    ],
)
def test_folders_of_a_camera_or_of_a_few_strays_are_classes_only_if_stated(names, tmp_path):
    with pytest.raises(DoubtError, match=r"data\.labels=folders"):
        layout(tmp_path, names)
    assert listed(tmp_path, labels="folders").labels_from == "the folders"


def test_a_column_of_subjects_makes_groups_and_an_unknown_one_is_asked_about(tmp_path):
    def subjects(header, **keys):
        tables = {"a.csv": rows("p{n},{kind},s{subject}", f"file,label,{header}\n")}
        return len({item.subject for item in listed(tmp_path, FLAT, tables, **keys).items} - {""})

    assert subjects("Patient ID") == subjects("nest", group_column="nest") == 12
    assert subjects("nest") == subjects("patient", group_column="none") == 0
    with pytest.raises(DoubtError, match=r"data\.group_column=nest_id"):
        subjects("nest_id")
    with pytest.raises(UserError, match=r"no column 'nets'.*nest"):
        subjects("nest", group_column="nets")


def test_a_folder_unpacked_into_itself_counts_once(tmp_path):
    expected = trees("train/{kind}/{n}.jpg", "test/{kind}/{n}.jpg", HELD)
    found = layout(tmp_path, expected, {f"again/{name}": name for name in expected})
    assert found == expected | {f"again/{name}": "duplicate" for name in expected}


def test_patterns_exclude_files_and_folders_at_any_depth(tmp_path):
    expected = trees("{kind}/{n}.jpg") | {"ash/small/1.jpg": "excluded", "elm/2_B.png": "excluded"}
    assert layout(tmp_path, expected, exclude=["small", "**/*_b.png"]) == expected


def test_inspect_says_what_was_read_as_plain_text(tmp_path, capsys):
    write(tmp_path, [*trees("train/{kind}\x1b[2J/{n}.jpg", "test/{kind}\x1b[2J/{n}.jpg"), "a.jpg"])
    inspect(DataSettings(source=tmp_path), as_json=False)
    shown = " ".join(capsys.readouterr().out.split())
    assert "24 images in 3 classes, labelled by the folders train test ash\\x1b[2J 6 2" in shown
    assert "Left out: 1 unlabelled a.jpg" in shown
    inspect(DataSettings(source=tmp_path), as_json=True)
    assert json.loads(capsys.readouterr().out)["counts"]["oak\x1b[2J"] == {"train": 6, "test": 2}
