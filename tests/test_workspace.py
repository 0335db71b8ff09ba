import json

import pytest
from conftest import ROSTER, Space, full_cohort

from evidence.rosters import Roster
from evidence.slugs import slugify
from evidence.versions import next_version


def test_init_makes_a_workspace_that_passes_check_and_is_never_overwritten(tmp_path):
    space = Space(tmp_path / "new")
    space("init")
    space.replace("answerboard.toml", "Software visibility index", "Mine")
    assert "already exists" in space("init", code=1).stderr
    assert "Mine" in space.read("answerboard.toml")
    assert not (space.root / "evidence.db").exists()


def test_a_folder_that_is_no_workspace_says_how_to_make_one(tmp_path):
    assert "answerboard init" in Space(tmp_path)("check", code=1).stderr


def test_every_mistake_is_listed_at_once_with_its_place_and_fix(space):
    space.replace("answerboard.toml", "repeats = 2", "repeets = 2\nsurface = 'web'")
    space.configure("[overall]\nastor = 1")
    space.append("rosters/crm/v1.csv", "QUORVA,,\nTarn,,NimboDesk Pro\n,Nameless,\n")
    space.append("prompt_packs/crm/v1.csv", "Q1,Again?\n../q9,Where?\n")
    assert space("check", code=1).stderr.splitlines() == [
        "answerboard.toml, platforms.aster.surface: 'web' is not allowed. "
        "It should be 'api' or 'app'.",
        'answerboard.toml, platforms.aster.repeets: unknown setting. Did you mean "repeats"?',
        'answerboard.toml, overall.astor: no such platform. Did you mean "aster"?',
        "rosters/crm/v1.csv, line 9, name: missing. Add it. The product's name, as readers see it.",
        'rosters/crm/v1.csv, line 7: "QUORVA" is already on line 2. Merge the two rows.',
        'rosters/crm/v1.csv, line 8: "NimboDesk Pro" is claimed by both Tarn and Nimbo Desk '
        "(line 4). Keep it for one of them.",
        'prompt_packs/crm/v1.csv, line 8, id: "../q9" cannot name a file or an address. '
        "Use up to 50 letters, digits, dots, hyphens and underscores.",
        'prompt_packs/crm/v1.csv, line 7: the id "Q1" is already on line 2. Give each its own.',
    ]
    assert len(json.loads(space("check", "--json", code=1).stdout)["problems"]) == 8


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("answerboard.toml", "[site]", "[site", "line 1"),
        ("answerboard.toml", "platforms.aster", "platforms.overall", "is reserved"),
        ("answerboard.toml", "platforms.aster", 'platforms."My AI"', 'like "my-ai"'),
        ("answerboard.toml", 'roster = "v1"', 'roster = "v3"', "set roster to one of: v1"),
        ("answerboard.toml", "https://index.example/", "index.example", "not a web address"),
        (
            "answerboard.toml",
            '"Aster"\nprovider = "import"',
            '"ChatGPT"\nprovider = "simulated"',
            "real",
        ),
        ("rosters/crm/v1.csv", "aliases", "alias", 'Rename it "aliases"'),
        ("rosters/crm/v1.csv", "name,", "product,", 'no "name" column'),
        ("rosters/crm/v1.csv", "Brixly,,", 'Brixly,"Brix,', "Close the quotation mark"),
        ("rosters/crm/v1.csv", "Brixly", "Overall", "is reserved"),
        ("rosters/crm/v1.csv", "Brixly", "Zolto.CRM", 'slug "zolto-crm" is taken'),
        ("prompt_packs/crm/v1.csv", "team 1", "{team}", "Finish the prompt"),
        ("prompt_packs/crm/v1.csv", "suits team 1", "is cheap, and good", "in double quotes"),
    ],
)
def test_a_mistake_is_named(space, name, old, new, message):
    space.replace(name, old, new)
    error = space("check", code=1).stderr
    assert message in error
    assert len(error.splitlines()) == 1


def test_simulated_and_real_platforms_never_share_a_workspace(space):
    space.add_platform("birch", "simulated")
    assert "workspace of their own" in space("check", code=1).stderr


def test_simulated_answers_never_name_products_that_are_known_to_be_real(space):
    space.replace("answerboard.toml", '"import"', '"simulated"')
    space.append("rosters/crm/v1.csv", "Pipedrive,,\nAttio,,\nAsana,,\n")
    assert "real products, such as Pipedrive" in space("check", code=1).stderr


def test_slugs_keep_every_script_and_the_symbols_that_tell_names_apart():
    names = ["サイボウズ", "キントーン", "Flux", "Flux+", "C#", "Véloria", "De’Longhi", "A & B.io"]
    assert [slugify(name) for name in names] == [
        *("サイボウズ", "キントーン", "flux", "flux-plus", "c-sharp", "veloria", "delonghi"),
        "a-and-b-io",
    ]


def test_two_categories_share_a_slug_only_on_purpose(space):
    space.configure('[categories.chat]\nname = "Chat"\nroster = "v1"\nprompts = "v1"')
    space.write("prompt_packs/chat/v1.csv", "id,text\nq1,Best chat?\n")
    space.write("rosters/chat/v1.csv", "name\nQuorva\nZolto.CRM\n")
    assert 'also that of "Zolto CRM" in crm' in space("check", code=1).stderr
    space.write("rosters/chat/v1.csv", "name,slug\nQuorva,\nZolto.CRM,zolto-crm\n")
    space("check")


def test_a_pack_is_frozen_by_its_first_run_and_a_roster_by_its_first_snapshot(space):
    space.load(full_cohort())
    space.append("rosters/crm/v1.csv", "Tarn,,\n")
    space.publish()
    space.append("rosters/crm/v1.csv", "Ledge,,\n")
    space.write("rosters/crm/v2.csv", ROSTER)
    space.replace("prompt_packs/crm/v1.csv", "team 3", "team three")
    roster, pack = space("check", code=1).stderr.splitlines()
    assert 'row "Ledge"' in roster and 'roster = "v3"' in roster
    assert 'row "q3"' in pack and 'prompts = "v2"' in pack


@pytest.mark.parametrize(
    "saved",
    [
        ROSTER.replace("\n", "\r\n").encode("utf-8-sig"),
        ROSTER.replace(",", "\t").encode("utf-16"),
        ("Our roster\n\n" + ROSTER.replace(",", " ; ").replace("name", "Name") + ";;\n").encode(),
        ROSTER.replace("\n", ",\n").replace("aliases,", "aliases,later_column").encode(),
        "\n".join([ROSTER.splitlines()[0], *reversed(ROSTER.splitlines()[1:])]).encode(),
    ],
)
def test_saving_a_frozen_roster_again_is_no_edit(live, saved):
    live.write("rosters/crm/v1.csv", saved)
    assert live.publish()["outcome"] == "unchanged"


def test_the_freezing_hash_never_changes(space):
    path = space.write("rosters/crm/v2.csv", "name,brand\nVéloria,\nQuorva,Q\n".encode("cp1252"))
    # printf '{"brand": "Q", "name": "Quorva"}\n{"name": "V\\u00e9loria"}' | sha256sum
    assert Roster.read(path).digest == (
        "v1:a3c88b35ef58714100dbf79c59ca898e2e7e6edf2c15fa343cd9f41e7df7e784"
    )


def test_the_next_version_is_one_that_is_free():
    assert next_version("v9", ["v10"]) == "v11"
    assert next_version("2026-01", []) == "2026-02"
    assert next_version("draft", []) == "draft-2"


def test_a_rename_must_say_whether_it_keeps_its_identity(live):
    live.write("rosters/crm/v2.csv", ROSTER.replace("Quorva,,", "Quorva One,,Quorva"))
    live.replace("answerboard.toml", 'roster = "v1"', 'roster = "v2"')
    assert '"quorva" keeps its history' in live("check", code=1).stderr


def test_a_version_that_is_no_longer_chosen_stays_frozen(live):
    live.write("rosters/crm/v2.csv", ROSTER)
    live.replace("answerboard.toml", 'roster = "v1"', 'roster = "v2"')
    live.append("rosters/crm/v1.csv", "Tarn,,\n")
    assert "v1 is frozen" in live("check", code=1).stderr
