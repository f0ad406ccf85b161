import pytest

from cifarlab.base.errors import UserError
from cifarlab.data.own.layout import list_items


def layout(root, names, tables=None):
    for name, content in (dict.fromkeys(names, "") | (tables or {})).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content.encode())
    items = [item for item in list_items(root) if item.status != "not an image"]
    return {i.name: (i.split, i.label) if i.status == "used" else i.status for i in items}


@pytest.mark.parametrize(
    "expected",
    [
        {"cat/1.jpg": (None, "cat"), "dog/old/2.JPG": (None, "dog"), "3.jpg": "unlabelled"},
        {
            "pets/all/cat/1.jpg": (None, "cat"),
            "pets/all/犬 (big)/1": (None, "犬 (big)"),
            "pets/all/b/2.png": (None, "b"),
        },
        {"train/1.jpg": (None, "train"), "bus/1.jpg": (None, "bus"), "car/1.jpg": (None, "car")},
        {"train/a/1.jpg": (None, "a"), "train/b/1.jpg": (None, "b")},
        {
            "Training_Set/cat/1.jpg": ("train", "cat"),
            "Training_Set/cat/2.jpg": ("train", "cat"),
            "Training_Set/train/1.jpg": ("train", "train"),
            "valid/Cat/1.jpg": ("val", "cat"),
            "seg_test/seg_test/train/1.jpg": ("test", "train"),
            "pred/1.jpg": "unlabelled",
        },
        {
            "train/a/1.jpg": ("train", "a"),
            "train/b/1.jpg": ("train", "b"),
            "test1/1.jpg": "unlabelled",
        },
    ],
)
def test_folders_give_splits_and_classes(expected, tmp_path):
    clutter = [".DS_Store", "cat/Thumbs.db", "__MACOSX/cat/._1.jpg", "cat/.ipynb_checkpoints/1.jpg"]
    assert layout(tmp_path, [*expected, *clutter]) == expected


@pytest.mark.parametrize(
    "table",
    [
        "id,label\n10,cat\n02,dog\n",
        "\ufeffID;Label\r\n02;dog\r\n\r\n;\r\n10;cat\r\n",
        "My pets, 2024\n\nlabel\tnotes\tFile Name\ncat\t\t10.PNG\ndog\tx, y\timg\\02.png\n",
        '10.png, "cat"\n2,dog',
        "id,label\n10.0,cat\n2.0,dog\n",
        "Foto;Tier\n10;cat\n02;dog\n",
        ",id,label\n0,10,cat\n1,2,dog\n",
    ],
)
def test_a_table_is_joined_by_name_however_it_was_saved(table, tmp_path):
    found = layout(tmp_path, ["img/02.png", "img/10.png", "img/3.png"], {"Labels.CSV": table})
    assert found == {
        "img/02.png": (None, "dog"),
        "img/10.png": (None, "cat"),
        "img/3.png": "unlabelled",
    }


def test_kaggles_layout_leaves_its_test_images_unlabelled(tmp_path):
    tables = {"trainLabels.csv": "id,label\n1,a\n2,b\n3,b", "sampleSubmission.csv": "id,label\n1,a"}
    assert layout(tmp_path, ["train/1.png", "train/2.png", "test/1.png"], tables) == {
        "train/1.png": ("train", "a"),
        "train/2.png": ("train", "b"),
        "test/1.png": "unlabelled",
        "3": "missing",
    }


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("id,label\n2,a\n3,b\n2,b", "line 4: 2 is labelled 'b' here and 'a' before"),
        ("id,label\n1,a\n2,b", "line 2: '1' could be x/1.jpg or x/1.png"),
        ("id,label\n2,a,big\n3,b", "line 2: the cells do not fit"),
        ("a,b,c\n2,x,y", "no columns named id and label"),
        ("id,label\n8,a\n9,b", "names none of the images"),
    ],
)
def test_a_doubtful_table_names_the_cause(table, message, tmp_path):
    with pytest.raises(UserError, match=message):
        layout(tmp_path, ["x/1.png", "x/1.jpg", "x/2.png", "x/3.png"], {"labels.csv": table})


def test_a_table_for_the_test_images_leaves_the_class_folders_in_force(tmp_path):
    names = ["train/a/1.png", "train/b/2.png", "test/1.png"]
    found = layout(tmp_path, names, {"test.csv": "id,label\n1,b"})
    assert list(map(found.get, names)) == [("train", "a"), ("train", "b"), ("test", "b")]
