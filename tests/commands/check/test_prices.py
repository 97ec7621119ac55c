"""What a call costs when the provider caches its input, or makes other calls for it."""

import pytest

from tests.support.apps import APP_CASES, Helpdesk
from tests.support.project import case
from tests.support.server import Response, chat

MODEL = "claude-opus-5-5"
MILLION = 1_000_000


def listed_price(**tokens):
    import genai_prices

    return float(genai_prices.calc_price(genai_prices.Usage(**tokens), MODEL).total_price)


def spent_on_prompt(project, server, usage, **config):
    project.set_up(server, [case("refunds")], **config)
    project.write("prompt/model.yaml", {"model": MODEL, "base_url": server.url})
    server.answer = Response(chat("refunds").body | {"usage": usage})
    return project.check()


def spent_on_application(project, server, path, body, answer, **config):
    app = Helpdesk(project, server)
    project.write(APP_CASES, [case("refunds")])
    app.edit('"/chat/completions", body', f'"{path}", json.dumps({body!r})', "helpdesk/client.py")
    app.edit("json.load(connection", "connection", "helpdesk/client.py")
    app.edit(')["choices"][0]["message"]', ' and {"content": "refunds"}', "helpdesk/client.py")
    app.declare(config, upstream=dict.fromkeys(("anthropic", "gemini"), server.url))
    server.answer = Response(answer)
    return app.check()


def spent_on_claude(project, server, usage, **config):
    body = {"model": MODEL, "max_tokens": 9, "messages": [{"role": "user", "content": "Hi"}]}
    answer = {
        "content": [{"type": "text", "text": "Hi"}],
        "stop_reason": "end_turn",
        "usage": usage,
    }
    return spent_on_application(project, server, "/messages", body, answer, **config)


@pytest.mark.parametrize(
    ("counts", "cached"),
    [
        ({"prompt_tokens_details": {"cached_tokens": 9900}}, {"cache_read_tokens": 9900}),
        ({"prompt_cache_hit_tokens": 9900}, {"cache_read_tokens": 9900}),
        ({"input_tokens_details": {"cache_write_tokens": 9900}}, {"cache_write_tokens": 9900}),
        ({"prompt_tokens_details": {"cached_tokens": 10_001}}, {}),
        ({"prompt_tokens_details": {"cached_tokens": "all"}}, {}),
    ],
)
def test_cached_input_has_its_own_price(project, server, counts, cached):
    report = spent_on_prompt(project, server, {"prompt_tokens": 10_000, **counts})
    assert report["summary"]["cost_usd"] == pytest.approx(
        listed_price(input_tokens=10_000, **cached)
    )


@pytest.mark.parametrize(("more", "cost"), [({}, 3), ({"cache_read": 0.5, "cache_write": 2}, 3.5)])
def test_your_own_prices_may_name_the_cache(project, server, more, cost):
    details = {"cached_tokens": MILLION, "cache_write_tokens": MILLION}
    usage = {"prompt_tokens": 3 * MILLION, "prompt_tokens_details": details}
    prices = {MODEL: {"input": 1, "output": 1, **more}}
    assert spent_on_prompt(project, server, usage, prices=prices)["summary"]["cost_usd"] == cost


def test_a_comparison_prices_a_call_from_the_cache_as_it_did_live(project, server):
    spent_on_prompt(project, server, {"prompt_tokens": 10_000, "prompt_cache_hit_tokens": 9900})
    ran = project.run("check", "--model", "other")
    assert ran.says(f"${1000 * listed_price(input_tokens=10_000, cache_read_tokens=9900):.2f}")


def test_anthropics_cache_is_priced_by_how_long_it_is_kept(project, server):
    usage = {
        "input_tokens": 100,
        "cache_read_input_tokens": 900,
        "cache_creation_input_tokens": 9000,
        "cache_creation": {"ephemeral_1h_input_tokens": 4000, "ephemeral_5m_input_tokens": 5000},
    }
    cached = {"cache_read_tokens": 900, "cache_write_tokens": 9000, "cache_write_1h_tokens": 4000}
    cost = spent_on_claude(project, server, usage)["summary"]["cost_usd"]
    assert cost == pytest.approx(listed_price(input_tokens=10_000, **cached))


def test_a_compaction_and_an_advisor_are_counted_each_at_its_models_price(project, server):
    own = {"input_tokens": 20, "output_tokens": 5}
    steps = [
        {"type": "compaction", "input_tokens": 180_000, "output_tokens": 995},
        {"type": "advisor_message", "model": "wise", "input_tokens": 1000, "output_tokens": 0},
        {"type": "message", **own},
    ]
    prices = {MODEL: {"input": 1, "output": 0}, "wise": {"input": 1000, "output": 0}}
    spent = spent_on_claude(project, server, own | {"iterations": steps}, prices=prices)["summary"]
    assert (spent["input_tokens"], spent["output_tokens"]) == (181_020, 1000)
    assert spent["cost_usd"] == pytest.approx(1.18002)


def test_geminis_cached_content_has_its_own_price(project, server):
    content = {"role": "model", "parts": [{"text": "Hi"}]}
    answer = {
        "candidates": [{"content": content, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 2 * MILLION, "cachedContentTokenCount": MILLION},
    }
    body = {"contents": [content | {"role": "user"}]}
    prices = {"g": {"input": 1, "output": 1, "cache_read": 0.25}}
    path = "/models/g:generateContent"
    report = spent_on_application(project, server, path, body, answer, prices=prices)
    assert report["summary"]["cost_usd"] == 1.25
