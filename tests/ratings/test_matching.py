import gzip
import json

import pytest

from sixfold import InputError
from sixfold.core.task import TaskId
from sixfold.ratings.matching import match_tasks, sketch_tasks
from tests.support.contest import item

THINGS = "anchor bucket candle drum easel funnel globe hammock igloo jigsaw kettle ladder".split()  # noqa: SIM905


def items(wording, things=THINGS, **facts):
    return [
        item("a", number, {}, request=wording.format(thing=thing, number=number), **facts)
        for number, thing in enumerate(things)
    ]


def match(first, second):
    return match_tasks(sketch_tasks(first), sketch_tasks(second), ("left", "right"))


def test_tasks_pair_by_name_and_the_rest_are_listed():
    matching = match(items("Buy a {thing}.")[:9], items("Buy a {thing}.")[2:])
    assert [one.name for one, _ in matching.shared] == list("2345678")
    assert matching.only_first == [TaskId("0"), TaskId("1")]
    assert matching.only_second == [TaskId("9"), TaskId("10"), TaskId("11")]


def test_the_same_tasks_in_other_words_still_pair():
    matching = match(items("Buy a {thing}."), items("Hello! Could I order one {thing}, please?"))
    assert len(matching.shared) == len(THINGS)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (items("Buy a {thing}."), items("Buy a {thing}.", THINGS[::-1])),
        (items("Where is order {number}?"), items("What is {number} squared?")),
        (items("Buy a {thing}.")[:1], items("Translate this poem.")[:1]),
        (items("Buy a {thing}.", dataset="shop"), items("Translate poem {number}.")),
    ],
)
def test_equal_names_for_different_work_are_refused(first, second):
    with pytest.raises(InputError, match=r"left and right .*--dataset"):
        match(first, second)


def test_a_named_data_set_settles_it_either_way():
    buy, poem = "Buy a {thing}.", "Translate poem {number}."
    assert not match(items(buy, dataset="one"), items(buy, dataset="two")).shared
    assert len(match(items(buy, dataset="one"), items(poem, dataset="one")).shared) == len(THINGS)


def test_a_side_that_names_no_data_set_pairs_only_where_the_name_is_unambiguous():
    buy = "Buy a {thing}."
    assert match(items(buy), items(buy, dataset="one")).shared[0] == (
        TaskId("0"),
        TaskId("0", "one"),
    )
    assert not match(items(buy), items(buy, dataset="one") + items(buy, dataset="two")).shared


def test_two_files_of_one_side_do_not_become_trials_by_accident():
    both = items("Buy a {thing}.", source="shop.jsonl:1") + items("Sing.", source="songs.jsonl:1")
    with pytest.raises(InputError, match=r"shop\.jsonl and songs\.jsonl"):
        sketch_tasks(both)


def test_a_sketch_is_short_hex_whatever_the_request():
    (sketch,) = sketch_tasks([item("a", 1, {}, request="My card is 4111 \ud800 " * 10)]).values()
    assert len(sketch) <= 128
    assert int(sketch, 16).bit_count() <= 5


def test_a_simulated_customer_pairs_with_itself_and_not_with_another_domain(shared):
    def side(path, trial=None):
        return [
            item("a", row["task_id"], {}, request=row["traj"][1]["content"][:200])
            for row in json.loads(gzip.decompress((shared / "data" / path).read_bytes()))
            if trial in (None, row["trial"])
        ]

    airline = "tau_airline/gpt-4o-airline.json.gz"
    assert len(match(side(airline, 0), side(airline, 1)).shared) == 50
    with pytest.raises(InputError, match="--dataset"):
        match(side(airline), side("agentrx/tau_retail/tau_dataset_full.json.gz"))
