import json
import pickle

import jsonschema
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from vadframe import UserError, registry
from vadframe.recipe import load_recipe, parse_value
from vadframe.recipe.schema import recipe_schema

BASE = """\
flow: {use: farneback, lag: 2}
partition: cuboids
features: d2
model:
  use: global_gmm
  components: 5
"""
BUILT_IN = [entry.component for entry in registry.components("recipe")]
seeded = settings(max_examples=150, deadline=None, derandomize=True, database=None)


@pytest.fixture
def load(tmp_path):
    def load(text, *overrides):
        path = tmp_path / "mine.yaml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_recipe(path, overrides).to_dict()

    (tmp_path / "base.yaml").write_text(BASE)
    return load


@pytest.mark.parametrize(
    ("text", "value"),
    [("1e-3", 0.001), ("010", 10), ("no", "no"), ("'1'", "1"), ("~", None), ("[1, .5]", [1, 0.5])],
)
def test_scalars_follow_yaml_1_2(text, value):
    assert parse_value(text) == value


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + BASE,
        BASE.replace("\n", "\r\n"),
        BASE.replace("  ", "\t"),
        BASE.replace(": ", ":\t"),
        BASE.replace("  ", "\xa0\xa0"),
        "---\n# mine\n" + BASE.replace("\n", "  \n\n"),
    ],
)
def test_a_recipe_as_people_save_it(load, saved):
    assert load(saved) == load(BASE)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (BASE + "  componets: 3\n", r"mine.yaml, line 7: model.componets: .*mean 'components'"),
        (BASE + "scorrer: max\n", r"line 7: scorrer: unknown key. Did you mean 'scorer'"),
        (BASE + "input: {widht: 9}\n", r"line 7: input.widht: .*'width'"),
        (BASE.replace("d2", "[d1, uniformty]"), r"line 3: features.1: .*mean 'uniformity'"),
        (BASE.replace("5", "-5"), r"line 6: model.components: should be .*got -5"),
        (BASE + "flow: dis\n", r"line 7: flow: this key is given twice"),
        (BASE + "\tfloor: 0.1\n", r"line 7: indented with a tab"),
        (BASE + "scorer: [max\n", r"line 8: not valid YAML"),
        (BASE + "scorer: !!python/object/apply:os.getcwd []\n", r"line 7: .*YAML tag"),
        (BASE + "scorer: os:getcwd\n", r"no scorer named"),
        (BASE + "branches: {}\n", r"line 7: branches: none is left"),
        (BASE + "branches:\n  a:\n  b: {}\n", r"line 8: branches.a: .*write 'a: {}'"),
        ("extends: aad\nbranches: {object: null}", r"line 2: branches.object: .*no such branch"),
        (BASE + "components: 3\n", r"line 7: .*mean 'model: {components: ...}'"),
        (BASE + "alarm.rate: 0.1\n", r"line 7: .*mean 'alarm: {rate: ...}'"),
        (BASE + "input: {crop: [0, 0, 9]}\n", r"input.crop: has too few items \(got"),
        (BASE + "input: {crop: 9}\n", r"input.crop: should be a list"),
        (BASE.replace("d2", "d1, d2"), r"no feature named .*list: \[d1, d2\]"),
        (BASE.replace("d2", "welford"), r"no feature named 'welford'. That is a model"),
        (BASE.replace("d2", "D2"), r"Did you mean 'd2'"),
        (BASE + "branches: {time: {}}\n", r"branch's name"),
        ("extends: mine.yaml\n", r"line 1: extends: .*cycle: mine.yaml -> mine.yaml"),
        ("extends: thesis-d3\n", r"line 1: extends: .*Did you mean 'thesis-d"),
        ("flow: dis\n", r"no partition is chosen"),
        ("", r"a recipe is a mapping"),
        (BASE.encode("utf-16"), r"UTF-8"),
        ("a: &a [*a]\n", r"nested 32 deep"),
        ("a: " + "[" * 5000, r"nested too deep"),
        ("#" * 200_000, r"at most 100,000 bytes"),
        (
            "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12)),
            r"at most 20,000 values",
        ),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_a_mistake_is_named_with_its_line(load, text, message):
    with pytest.raises(UserError, match=message):
        load(text)


def test_extends_merges_parameters_unless_another_component_is_chosen(load):
    recipe = load("extends: base.yaml\nmodel: {floor: 0.5}\nflow: {use: dis}\n")
    assert (recipe["model"]["components"], recipe["model"]["floor"]) == (5, 0.5)
    assert (recipe["flow"]["use"], recipe["flow"]["lag"]) == ("dis", 1)


def test_an_error_in_a_parent_names_the_parent(load, tmp_path):
    (tmp_path / "base.yaml").write_text(BASE.replace("lag", "lagg"))
    with pytest.raises(UserError, match=r"base.yaml, line 1: flow.lagg"):
        load("extends: base.yaml\n")


def test_overrides(load):
    recipe = load(BASE, "partition.size=[12, 12, 10]", "features=[d1, uniformity]", "flow.use=dis")
    assert recipe["partition"]["size"] == [12, 12, 10]
    assert [feature["use"] for feature in recipe["features"]] == ["d1", "uniformity"]
    assert recipe["flow"]["lag"] == 1
    with pytest.raises(UserError, match=r"--set model.kk=1: model.kk"):
        load(BASE, "model.kk=1")
    with pytest.raises(UserError, match=r"Did you mean 'input.width'"):
        load(BASE, "width=120")
    with pytest.raises(UserError, match="KEY=VALUE"):
        load(BASE, "model")


def test_branches_inherit_and_can_be_removed(load):
    text = BASE + "branches:\n  a: {}\n  b: {features: d1, model: {floor: 0.5}, weight: 2}\n"
    branches = load(text)["branches"]
    assert (branches["a"]["features"]["use"], branches["b"]["features"]["use"]) == ("d2", "d1")
    assert (branches["b"]["model"]["components"], branches["b"]["weight"]) == (5, 2)
    assert list(load(text, "branches.a=null")["branches"]) == ["b"]
    with pytest.raises(UserError, match="no such branch"):
        load(text, "branches.c=null")
    with pytest.raises(UserError, match=r"every branch has its own. Set branches.b.features"):
        load(text, "branches.a=null", "features=position")


def test_a_slip_in_a_branchs_name_does_not_add_a_branch(load):
    with pytest.raises(UserError, match=r"no branch 'object'. Did you mean 'objects'"):
        load("extends: aad", "branches.object.weight=2")
    added = load("extends: aad", "branches.speed.features=flow_speed", "branches.object={}")
    assert list(added["branches"]) == ["motion", "objects", "speed", "object"]
    assert list(load("extends: aad\nbranches: {objects: null}")["branches"]) == ["motion"]


def test_paths_start_at_the_recipe_that_names_them(load, tmp_path, monkeypatch):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/base.yaml").write_text(BASE + "input: {ignore: mask.png}\n")
    for folder in (tmp_path, tmp_path / "site"):
        (folder / "mask.png").touch()
    monkeypatch.chdir(tmp_path)
    assert load("extends: site/base.yaml")["input"]["ignore"] == str(tmp_path / "site/mask.png")
    assert load(BASE, "input.ignore=mask.png")["input"]["ignore"] == str(tmp_path / "mask.png")


@pytest.mark.parametrize("component", BUILT_IN, ids=lambda component: component.name)
def test_built_in_recipes_round_trip_and_fit_the_schema(component):
    recipe = load_recipe(component.name)
    assert recipe.description
    assert load_recipe(json.loads(json.dumps(recipe.to_dict()))).to_dict() == recipe.to_dict()
    assert pickle.loads(pickle.dumps(recipe)).to_dict() == recipe.to_dict()
    validator = jsonschema.Draft202012Validator(recipe_schema())
    validator.validate(recipe.to_dict())
    with open(component.target, encoding="utf-8") as file:  # noqa: PTH123
        validator.validate(parse_value(file.read()))


@pytest.mark.parametrize("wrong", [{"flow": "robbust"}, {"model": {"use": "welford", "kk": 1}}])
def test_the_schema_refuses_misspellings(wrong):
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(wrong, recipe_schema())


values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(10**9), 10**9)
    | st.floats(-1e30, 1e30)
    | st.text("abc :#"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("xyz", min_size=1), inner),
    max_leaves=8,
)


@seeded
@given(values)
def test_what_a_yaml_writer_wrote_is_read_back(value):
    assert parse_value(yaml.safe_dump(value)) == value
    assert parse_value(json.dumps(value)) == value


words = st.sampled_from(
    ["flow", "model", "features", "branches", "input", "extends", "use", "of", "0", "a", "size"]
)
fragments = st.recursive(
    words | st.sampled_from(["perspective", "d1", "dis", "", "~x", "\0", None, 1, -1.5]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3),
    max_leaves=6,
)


@seeded
@given(st.lists(words, min_size=1, max_size=3), fragments)
def test_any_override_gives_a_recipe_or_a_clear_error(path, value):
    try:
        recipe = load_recipe(parse_value(BASE), {".".join(path): value})
    except UserError as error:
        assert "\n" not in str(error)  # noqa: PT017
    else:
        assert load_recipe(recipe.to_dict()).to_dict() == recipe.to_dict()
