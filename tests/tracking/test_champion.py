import pytest

from cifarlab.tracking.runs import run_of, sync


@pytest.fixture
def crowned(store):
    """Sync one report, and say whether its first result is then the champion."""

    def after(*results, name="digits"):
        sync(store, list(results))
        version = store.client.get_model_version_by_alias(name, "champion")
        return version.run_id == run_of(store, results[0].training).info.run_id

    return after


def test_only_a_better_run_takes_the_alias(trained, crowned):
    assert crowned(trained(right=range(80)))
    assert not crowned(trained(right=range(70)))
    assert not crowned(trained(right=range(10, 90)))
    assert crowned(trained(right=range(81)))


def test_other_data_is_judged_on_the_images_that_both_held_out(trained, crowned, capsys):
    assert crowned(trained(right=range(80)))
    assert not crowned(trained(ids=range(50, 400), right=range(71, 400)))
    assert crowned(trained(ids=range(50, 400), right=range(50, 90)))
    assert "80.0% against 60.0% on 50 validation images" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("change", "reason"),
    [({"ids": range(200, 300)}, "no validation image"), ({"classes": ["a", "b"]}, "other classes")],
)
def test_the_newer_takes_over_where_nothing_compares(trained, crowned, capsys, change, reason):
    assert crowned(older := trained())
    assert crowned(trained(right=[], **change))
    assert reason in capsys.readouterr().out
    assert not crowned(older)


def test_the_champion_follows_the_leaderboard_as_seeds_are_added(trained, crowned):
    lucky, steady = trained("fast-0", range(95)), trained("basic-0", range(90))
    assert crowned(lucky, steady)
    assert crowned(trained("basic-1", range(92)), steady, lucky, trained("fast-1", range(60)))
    assert not crowned(steady)
    assert not crowned(trained("vgg-0", range(99)), trained("vgg-1", range(80)))


def test_two_sources_with_one_name_stay_apart(store, trained, crowned):
    first, second = trained(version="1"), trained(right=range(90), source="b/digits", version="2")
    elsewhere = trained(right=range(91), project="another", version="3")
    assert crowned(first)
    assert crowned(second, name="digits-2")
    assert crowned(elsewhere, name="digits-3")
    assert crowned(first)
    assert len({store.experiment(r.training) for r in (first, second, elsewhere)}) == 3

    edited = trained(right=range(92), version="4")
    moved = trained(right=range(93), source="/photos/digits", version="4")
    assert crowned(edited)
    assert crowned(moved)
    assert store.experiment(moved.training) == store.experiment(first.training)


def test_a_registered_name_of_another_tool_is_left_alone(store, trained, crowned, capsys):
    store.client.create_registered_model("digits")
    store.client.create_model_version("digits", "theirs")
    store.client.set_registered_model_alias("digits", "champion", "1")
    assert crowned(trained(), name="digits-2")
    assert "models:/digits-2@champion: the name digits is taken" in capsys.readouterr().out
    assert store.client.get_model_version_by_alias("digits", "champion").source == "theirs"
