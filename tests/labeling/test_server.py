from collections import Counter


def test_strangers_and_bad_answers_are_refused_and_nothing_names_verdict_or_author(shop):
    shop.grade(60)
    server = shop.serve(count=10)
    state = server.post("next", "ann")
    answer = {"key": state.json()["key"], "marks": {}, "rater": "ann"}
    url = server.url.replace("/?", "/answer?")
    for address, headers in (
        (url.partition("?")[0], {}),
        (f"{url}é", {}),
        (url, {"Origin": "http://elsewhere.example"}),
        (url, {"Origin": "http://127.0.0.1:1"}),
        (url, {"Origin": "null"}),
        (url, {"Host": "elsewhere.example"}),
    ):
        assert server.client.post(address, json=answer, headers=headers).status_code == 403
    assert server.client.get(server.url.partition("?")[0]).status_code == 403
    for wrong in (
        {"marks": {"outcome": {"label": "withdrawn"}}},
        {"marks": {"cost": {"label": "fail"}}},
        {"marks": {"rules": {"label": "fail", "rules": ["invented"]}}},
        {"key": "k0"},
        {"rater": "=x"},
        {"example": {"dimension": "outcome", "text": "text"}},
    ):
        assert server.client.post(url, json=answer | wrong).status_code == 400
    assert not shop.path.exists()

    for hidden in ("secret-author", "JUDGE-SAYS", "flagged", "stratum", "task-", "verdict"):
        assert hidden not in state.text


def test_two_servers_share_one_sample_and_a_fifth_goes_to_two_raters(shop):
    shop.grade(100)
    first, second = shop.serve(count=20), shop.serve()
    first.label("ann", most=12)
    second.label("Bob")
    first.label("ANN ")
    assert Counter(Counter(row["item"] for row in shop.rows()).values()) == {2: 16, 4: 4}
    assert first.label("cy") == []
