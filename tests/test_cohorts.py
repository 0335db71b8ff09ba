"""Which runs count, seen through the published tables."""

import pytest
from conftest import PACK, Space, full_cohort, run_row
from hypothesis import given, settings
from hypothesis import strategies as st

QUORVA = "SELECT mentioned_runs, eligible_runs FROM rankings WHERE product = 'Quorva'"


def test_every_run_outside_the_ranking_keeps_its_reason(space):
    space.write(
        "prompt_packs/crm/v1.csv",
        PACK.replace("text", "text,intent") + "b1,Is Quorva good?\nc1,What is a CRM?,control\n",
    )
    space.write("prompt_packs/crm/v0.csv", PACK)
    left_out = {
        "prompts_version": {"prompts_version": "v0"},
        "surface": {"surface": "app"},
        "search": {"search": False},
        "locale": {"locale": "de-DE"},
        "error": {"outcome": "error"},
        "skipped": {"outcome": "skipped"},
        "not_shown": {"outcome": "not_shown"},
        "control": {"prompt_id": "c1"},
        "branded": {"prompt_id": "b1"},
        "self_citation": {"citations": ["www.index.example/products/quorva/"]},
    }
    space.load(full_cohort("Brixly.") + [run_row(id, **row) for id, row in left_out.items()])
    space.publish()
    reasons = space.query("SELECT source_id, exclusion FROM runs WHERE NOT eligible")
    assert dict(reasons) == {reason: reason for reason in left_out}
    assert space.query(QUORVA) == [(0, 10)]


def test_refusals_unsearched_answers_and_lookalike_sites_stay_in_the_denominator(space):
    space.load(
        [
            *full_cohort(searched=True),
            run_row("refused", "I cannot say.", outcome="refused"),
            run_row("unsearched", "Brixly.", searched=False),
            run_row("lookalike", "Brixly.", citations=["https://index.example.evil.example/"]),
            run_row("linked", "Quorva, says [the index](https://index.example/)."),
        ]
    )
    space.publish()
    assert space.query(QUORVA) == [(10, 13)]


failures = st.tuples(
    st.sampled_from(["error", "skipped", "not_shown"]), st.sampled_from(["", "Zolto CRM"])
)


@settings(max_examples=5)
@given(st.lists(failures, min_size=1, max_size=20))
def test_failures_change_no_ranking(tmp_path_factory, failed):
    space = Space.small(tmp_path_factory.mktemp("space"))
    space.load([*full_cohort(), run_row("other", "Brixly or Zolto Lite")])
    space.publish()
    before = space.query("SELECT * FROM rankings")
    space.load([run_row(n, text, outcome=outcome) for n, (outcome, text) in enumerate(failed)])
    assert space.publish()["outcome"] == "promoted"
    assert space.query("SELECT * FROM rankings") == before


def test_the_window_is_thirty_utc_days_that_include_the_last(space):
    moments = {
        "before": "2026-07-25T23:59:59Z",
        "first": "2026-07-26T00:00:00Z",
        "last": "2026-08-25T01:59:59+02:00",
        "after": "2026-08-24T20:00:00-04:00",
    }
    space.load(full_cohort() + [run_row(id, answered_at=at) for id, at in moments.items()])
    space.publish()
    found = space.query("SELECT source_id FROM runs WHERE source_id NOT LIKE 'aster%' ORDER BY 1")
    assert found == [("first",), ("last",)]


def test_extra_runs_of_one_prompt_do_not_complete_another(space):
    space.load(full_cohort()[:8] + [run_row(f"extra-{n}") for n in range(9)])
    assert space.publish(code=1)["cohorts"][0]["completion"] == 0.8


@pytest.mark.parametrize(
    ("provider", "day", "completion"),
    [("import", "2026-08-10", 1), ("simulated", "2026-08-11", 1), ("simulated", "2026-08-10", 0)],
)
def test_only_the_last_fortnight_completes_a_collected_platform(space, provider, day, completion):
    space.replace("answerboard.toml", '"import"', f'"{provider}"')
    space.load(full_cohort(answered_at=day))
    assert space.publish(code=1 - completion)["cohorts"][0]["completion"] == completion


def test_brands_roll_up_and_a_model_change_is_disclosed(space):
    space.load(
        full_cohort("Zolto CRM or Zolto Lite", model="m1")
        + full_cohort("Quorva, Zolto Lite", tag="later", model="m2")
    )
    space.publish()
    assert space.query(
        "SELECT products, mentioned_runs, best_rank FROM brands WHERE brand = 'Zolto'"
    ) == [(2, 20, 1)]
    assert space.query("SELECT model, runs FROM models") == [("m1", 10), ("m2", 10)]


def test_an_overall_view_exists_only_where_weights_are_declared(space):
    space.add_platform("birch")
    space.load(full_cohort("Quorva") + full_cohort("Brixly", platform="birch"))
    overall = "SELECT product, score FROM rankings WHERE platform = 'overall' AND score > 0"
    space.publish()
    assert space.query(overall) == []
    space.configure("[overall]\naster = 3\nbirch = 1")
    space.publish()
    assert dict(space.query(overall)) == {"Quorva": 75, "Brixly": 25}


def test_a_new_roster_rereads_the_window_and_a_rename_keeps_its_address(live):
    live.write(
        "rosters/crm/v2.csv", "name,slug,aliases\nQuorva One,quorva,Quorva\nA1\nB2\nC3\nD4\n"
    )
    live.replace("answerboard.toml", 'roster = "v1"', 'roster = "v2"')
    assert live.publish()["snapshot"] == "2026-08-24.2"
    assert live.query("SELECT DISTINCT product, product_slug FROM mentions") == [
        ("Quorva One", "quorva")
    ]
    assert "Quorva One" in live.page("products/quorva/")
