import pytest
from hypothesis import given
from hypothesis import strategies as st

from scorer.score import confidence, dense_ranks, runs_naming, score_cohort, score_overall

PRODUCTS = "abcde"

answers = st.lists(st.sampled_from(PRODUCTS), unique=True)
cohorts = st.lists(answers, min_size=1, max_size=30)


def score(orders):
    runs = [{product: place for place, product in enumerate(order, 1)} for order in orders]
    return score_cohort(PRODUCTS, runs)


def test_a_cohort_worked_by_hand():
    standings = score(["abcd", "a", "ba", ""])
    # a: places 1, 1, 2 give (1 + 1 + 0.707107) / 3 = 0.902369, the best.  75 × 1 = 75
    # b: places 2, 1 give 0.853553.  50 × (0.75 + 0.25 × 0.945903) = 49.323785
    # c: place 3 gives 0.577350.     25 × (0.75 + 0.25 × 0.639816) = 22.748852
    # d: place 4 gives 0.5.          25 × (0.75 + 0.25 × 0.554097) = 22.213107
    assert [s.score for s in standings.values()] == pytest.approx(
        [75, 49.323785, 22.748852, 22.213107, 0], abs=1e-5
    )
    assert [(p, s.rank) for p, s in standings.items()] == list(
        zip("abcde", range(1, 6), strict=True)
    )
    assert standings["e"].position_score is None


def test_equal_scores_share_a_rank_and_none_is_skipped():
    assert [s.rank for s in score(["abc", "bac"]).values()] == [1, 1, 2, 3, 3]
    assert dense_ranks({"a": 50.0000004, "b": 50, "c": 49.999999}) == {"a": 1, "b": 1, "c": 2}


def test_the_overall_score_weighs_platforms_not_runs():
    platforms = {"big": score(["a"] * 9), "small": score(["b"])}
    overall = score_overall(platforms, {"big": 1, "small": 3})
    assert [(p, s.score) for p, s in overall.items()][:2] == [("b", 75), ("a", 25)]


def test_a_brand_counts_once_in_a_run():
    assert runs_naming("ab", [{"a": 1, "b": 2}, {"b": 1}, {"c": 1}]) == 2


def test_confidence_is_high_from_twenty_runs():
    assert (confidence(19), confidence(20)) == ("medium", "high")


@given(cohorts)
def test_a_score_lies_between_three_quarters_of_the_mention_rate_and_all_of_it(orders):
    for standing in score(orders).values():
        rate = 100 * standing.mention_rate
        assert 0 <= 0.75 * rate <= standing.score <= rate <= 100


@given(cohorts, st.randoms())
def test_the_order_of_runs_changes_no_digit(orders, dice):
    assert score(orders) == score(dice.sample(orders, len(orders)))
