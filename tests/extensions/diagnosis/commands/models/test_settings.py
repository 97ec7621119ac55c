"""`check --model`: its flags, and the settings that each model is sent."""

import os
from argparse import ArgumentParser

import pytest

from promptreg.cli.model_flags import add_models
from promptreg.extensions.diagnosis.models.command import models_from
from tests.support.models import failing, models
from tests.support.server import chat, failure


@pytest.mark.parametrize(
    ("flags", "providers"),
    [
        ("--model a --model b --provider x", ["x", "x"]),
        ("--provider x --model a --model b", ["x", "x"]),
        ("--model a --provider x --model b --provider y", ["x", "y"]),
        ("--model a --provider x --model b", ["x", None]),
        ("--model a --setting seed=1 --provider x --model b --model c", ["x", None, None]),
    ],
)
def test_a_provider_is_for_the_models_just_before_it(flags, providers):
    parser = ArgumentParser()
    add_models(parser)
    named = models_from(parser.parse_args(flags.split()))
    assert [each.get("provider") for each in named] == providers


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ("--provider groq", "need a --model"),
        ("--provider groq --model a --provider xai --model b", "Put each after its own --model"),
        ("--model a --provider groq --base-url http://127.0.0.1:1", "more than one provider"),
        ("--model a --provider antropic", "Did you mean `anthropic`?"),
        ("--model a --base-url 127.0.0.1:1", "must be an http or https address"),
        ("--model=", "needs the name of a model"),
        ("--model a --setting temperature", "write NAME=VALUE"),
        ("--model a --setting temperature=hot", "`temperature` must be a number"),
        ("--model a --setting temprature=1", "Did you mean `temperature`?"),
        ("--model a --setting temprature=null", "Did you mean `temperature`?"),
        ("--model a --setting stop=[", "is not YAML"),
        ("--model a --setting template=none", "template"),
        ("--model bot", "The present model is bot already"),
        ("--model a --changed", "Drop --base and --changed"),
        ("--model a --base HEAD", "Drop --base and --changed"),
        ("--model a --tag none", "No case matches"),
    ],
)
def test_wrong_usage(shop, server, flags, complaint):
    ran = shop.save().run("check", *flags.split())
    assert (ran.code, server.calls) == (2, [])
    assert ran.says(complaint)


def sent_to(server, model):
    body = next(call.body for call in server.calls if call.body["model"] == model)
    return {name: body[name] for name in body.keys() - {"model", "messages", "input"}}


@pytest.fixture
def at_openai(shop, server):
    os.environ["OPENAI_BASE_URL"] = server.url
    shop.write("prompt/model.yaml", {"model": "bot", "temperature": 0, "max_tokens": 50})
    return shop


def test_what_a_model_is_known_to_refuse_is_adapted_and_told(at_openai, server):
    ran = at_openai.run("check", "--model", "gpt-6-luna")
    assert sent_to(server, "gpt-6-luna") == {"max_completion_tokens": 50}
    assert sent_to(server, "bot") == {"temperature": 0, "max_tokens": 50}
    assert ran.says("refuses `temperature` while it reasons, so it was left out.")
    assert ran.says("set `max_completion_tokens: 50`")
    assert ran.says("remove `max_tokens`, remove `temperature`.")


@pytest.mark.parametrize(
    ("setting", "sent"),
    [
        (
            "reasoning_effort=none",
            {"reasoning_effort": "none", "temperature": 0, "max_completion_tokens": 50},
        ),
        ("temperature=0.2", {"temperature": 0.2, "max_completion_tokens": 50}),
        ("max_completion_tokens=900", {"max_completion_tokens": 900}),
        ("max_tokens=null", {}),
        ("api=responses", {"max_output_tokens": 50, "store": False}),
        ("extra={top_k: 5}", {"top_k": 5, "max_completion_tokens": 50}),
    ],
)
def test_a_setting_that_is_given_is_sent(at_openai, server, setting, sent):
    at_openai.run("check", "--model", "gpt-6-luna", "--setting", setting)
    assert sent_to(server, "gpt-6-luna") == sent


@pytest.mark.parametrize(
    ("written", "flags", "sent"),
    [
        ({"reasoning_effort": "none"}, "gpt-6.3-astra", {}),
        ({"reasoning_effort": "low"}, "gpt-4.1", {}),
        ({"reasoning_effort": "none"}, "gpt-6-luna", {"reasoning_effort": "none"}),
        ({"extra": {"reasoning_effort": "none", "top_k": 5}}, "gpt-6.3-astra", {"top_k": 5}),
        (
            {"api": "responses", "reasoning": {"effort": "none", "summary": "auto"}},
            "gpt-6.3-astra",
            {"reasoning": {"summary": "auto"}, "store": False},
        ),
        (
            {"reasoning_effort": "low", "seed": 1},
            "gpt-6-luna --setting api=responses",
            {"reasoning": {"effort": "low"}, "store": False},
        ),
    ],
)
def test_a_reasoning_effort_is_sent_only_as_the_model_takes_it(
    at_openai, server, written, flags, sent
):
    at_openai.write("prompt/model.yaml", {"model": "bot", **written})
    at_openai.run("check", "--model", *flags.split())
    assert sent_to(server, flags.split()[0]) == sent


def test_a_refusal_that_was_not_foreseen_names_the_flag_that_ends_it(shop, server):
    def new(call):
        refused = failure(400, "Unsupported parameter: 'temperature'")
        return refused if "temperature" in call.body else call.user

    server.answer = models(bot=failing(), new=new)
    shop.write("prompt/v1/model.yaml", "temperature: 0\nseed: 1")
    ran = shop.run("check", "--model", "new")
    assert ran.code == 3
    assert ran.says("Try it with `--setting temperature=null`.")
    assert shop.run("check", "--model", "new", "--setting", "temperature=null").code == 0


def test_replies_that_are_cut_off_point_to_the_limit(at_openai, server):
    server.answer = models(bot=failing(), gpt_6_luna=chat("", "length"))
    ran = at_openai.run("check", "--model", "gpt-6-luna")
    assert ran.says("Allow more with `--setting max_completion_tokens=N`")


def test_one_model_with_two_settings_has_two_columns(shop):
    flags = "--model bot --setting top_p=0.1 --model bot --setting top_p=0.9 --model bot"
    report = shop.check(*flags.split())
    assert [each["name"] for each in report["models"]] == [
        "bot",
        "bot, top_p=0.1",
        "bot, top_p=0.9",
    ]
