import re
import tomllib
from collections import Counter
from pathlib import Path

import pytest
from conftest import Space

from answerboard.starting import STARTERS
from evidence.packs import Pack
from evidence.rosters import Roster

CHECKOUT = Path(__file__).parents[1]
INTENTS = ["discovery", "use-case", "constraint", "comparison", "switching"]

each_starter = pytest.mark.parametrize("key", STARTERS)


def products(key):
    return Roster.read(CHECKOUT / f"rosters/{key}/v1.csv").products


def prompts(key):
    return Pack.read(CHECKOUT / f"prompt_packs/{key}/v1.csv").prompts


def categories(space):
    listed = tomllib.loads(space.read("answerboard.toml"))["categories"]
    return [(key, category["active"]) for key, category in listed.items()]


@pytest.fixture
def empty(tmp_path):
    return Space(tmp_path)


@each_starter
def test_a_roster_has_enough_products_with_brands_and_domains(key):
    assert 20 <= len(products(key)) <= 26
    assert all(product.brand and product.domain for product in products(key))


@each_starter
def test_a_pack_covers_the_intents_evenly(key):
    counts = Counter(prompt.intent for prompt in prompts(key))
    assert counts == dict.fromkeys(INTENTS, 4) | {"control": 2}
    assert not [p.text for p in prompts(key) if re.search(r"[{}]|\b20\d\d\b", p.text)]


@each_starter
def test_no_prompt_names_a_product_or_brand(key):
    for name in {name for p in products(key) for name in (p.name, p.brand, *p.aliases)}:
        letters = r"[\s-]?".join(map(re.escape, re.sub(r"[\s-]", "", name)))
        spelling = re.compile(rf"\b{letters}\b", re.IGNORECASE)
        assert not [p.text for p in prompts(key) if spelling.search(p.text)], name


def test_a_product_is_the_same_in_every_category():
    seen = {}
    for product in (product for key in STARTERS for product in products(key)):
        identity = (product.name, product.brand, product.domain)
        assert seen.setdefault(product.slug, identity) == identity


def test_init_offers_twelve_and_activates_one(empty):
    assert "model-written" in empty("init").stdout
    assert "model-written" in empty.read("answerboard.toml")
    assert categories(empty) == [(key, key == "crm") for key in STARTERS]
    for kind in ("rosters", "prompt_packs"):
        assert len(list(empty.root.glob(f"{kind}/*/v1.csv"))) == 12


def test_the_checkout_has_the_settings_that_init_writes(empty):
    empty("init")
    assert empty.read("answerboard.toml") == Space(CHECKOUT).read("answerboard.toml")


def test_every_starter_loads_without_mistakes(empty):
    empty("init", *(f"--category={key}" for key in STARTERS))
    report = empty("check").stdout
    assert "No mistakes found" in report
    assert all(key in report for key in STARTERS)


def test_chosen_categories_come_first(empty):
    empty("init", "--category=seo-tools", "--category=help-desk", "--category=seo-tools")
    assert categories(empty)[:3] == [("seo-tools", True), ("help-desk", True), ("crm", False)]
    assert sum(active for _, active in categories(empty)) == 2


def test_an_unknown_category_lists_the_choices_and_writes_nothing(empty):
    error = empty("init", "--category=boats", code=2).stderr
    assert all(key in error for key in STARTERS)
    assert not list(empty.root.iterdir())


def test_init_overwrites_nothing(empty):
    empty.write("rosters/crm/v1.csv", "name\nQuorva\n")
    empty("init")
    assert empty.read("rosters/crm/v1.csv") == "name\nQuorva\n"
