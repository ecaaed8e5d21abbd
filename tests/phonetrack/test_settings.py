import pytest

from phonetrack.errors import InputError
from phonetrack.settings import assignments
from recipes.recipe import Recipe


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("track.epoch=3", "Unknown setting 'track.epoch'. Did you mean 'track.epochs'?"),
        ("trak.epochs=3", "Unknown setting 'trak.epochs'. Did you mean 'track.epochs'?"),
        ("sead=3", "Did you mean 'seed'?"),
        ("track.epochs=0", "Setting 'track.epochs' cannot be 0"),
        ("track.unseen=General,ValAc", "Did you mean 'ValAcc'?"),
        ("perturb.rates=0.9,1.1", "include 1"),
        ("train.learning_rate=nan", "finite"),
        ("epochs", "KEY=VALUE"),
    ],
)
def test_bad_settings_are_refused_with_the_remedy(change, message):
    with pytest.raises(InputError) as error:
        Recipe().updated(assignments([change]))
    assert message in str(error.value)


def test_a_change_leaves_its_neighbours_alone():
    recipe = Recipe().updated(assignments(["adapt.epochs=1", "targets=a, b", "perturb.rates=[1.1, 1]"]))
    assert recipe.adapt == Recipe().adapt.model_copy(update={"epochs": 1})
    assert (recipe.targets, recipe.perturb.rates) == (("a", "b"), (1, 1.1))
