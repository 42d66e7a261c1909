"""What today's servers send, as their documents and their users' reports give it, replayed by a mock."""

import json
import math
from itertools import count

import msgspec
import pytest

from benchmarks.chat_server import chat_server, two_moves
from vlnviz import Ablation, InputError, Job
from vlnviz.agents.answers import AnswersChanged
from vlnviz.agents.language.naming import language_agent
from vlnviz.agents.spending import Allowance, ServerFault, allowed
from vlnviz.figures.episode.move_names import candidate_letter
from vlnviz.navigation.plain_rollouts import EpisodesLost
from vlnviz.storage.cache import content_key

CUT_OFF = {"message": {"content": ""}, "finish_reason": "length"}


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("VLNVIZ_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("OPENAI_API_KEY", "x")
    with chat_server() as running:
        yield running


@pytest.fixture
def walk(tiny_runner, server):
    """Gives the traces of one job. `walk.agent` is its agent, and `walk.spent` its account."""

    def job(episodes=1, concurrency=1, **choices):
        job.agent = language_agent("llm:small", server.endpoint, **choices).load()
        chosen = tiny_runner.episodes("r2r", "val_unseen")[::3][:episodes]
        with allowed(Allowance(1000, concurrency)) as job.spent:
            return tiny_runner.rollouts(job.agent, [Job(episode) for episode in chosen])

    return job


def body(status, content):
    return status, json.dumps(content).encode()


def refusing(server, refusals):
    """Makes the server answer a request that has one of these fields with its refusal."""
    server.answer = lambda text: next(
        (refusal for field, refusal in refusals.items() if field in server.requests[-1]), two_moves(text)
    )


def fields(request):
    return {name: value for name, value in request.items() if name not in ("model", "messages")}


def kept_files(tmp_path):
    return {file: file.read_bytes() for file in tmp_path.glob("home/answers/??/*")}


def test_a_model_that_thinks_first_has_room_by_default(server, walk, tmp_path):
    server.answer = lambda text: two_moves(text) if server.requests[-1]["max_tokens"] > 8000 else CUT_OFF
    with pytest.raises(ServerFault, match=r"was cut off after 10 tokens\. Raise --max-tokens from 200"):
        walk(max_tokens=200)
    assert not kept_files(tmp_path) and walk.spent.tokens_out == 10
    assert len(walk()[0].path) == 3


@pytest.mark.parametrize(
    "message",
    [
        {"content": "<think>If the answer is B, I go.</think>\n\nA"},
        {"content": "If the answer is B, I go.\n</think>\nA"},
        {"content": "<thought>If the answer is B, I go.</thought>A"},
        {"content": "A", "reasoning_content": "If the answer is B, I go."},
        {"content": "A", "reasoning": "If the answer is B, I go."},
        {
            "content": [
                {"type": "thinking", "thinking": [{"type": "text", "text": "If the answer is B, I go."}]},
                {"type": "text", "text": "Action: "},
                {"type": "text", "text": "A"},
            ]
        },
    ],
)
def test_the_action_is_read_after_the_thinking_which_shows_as_reasoning(server, walk, message):
    server.answer = lambda _: {"message": message, "finish_reason": "stop"}
    (trace,) = walk()
    assert (len(trace.path), trace.unanswered, len(server.requests)) == (1, False, 1)
    assert "If the answer is B, I go." in trace.steps[0].reasoning


def test_thinking_alone_names_no_action(server, walk):
    server.answer = lambda _: "<think>The answer is B.</think>I cannot tell."
    assert walk()[0].unanswered
    assert server.requests[1]["messages"][1]["content"] == "I cannot tell."


def test_a_reasoning_model_of_openai_is_asked_as_it_wants_and_is_said_to_sample(server, walk, tiny_runner):
    refusals = {
        "max_tokens": (400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."),
        "temperature": (400, "Unsupported value: 'temperature' does not support 0 with this model."),
        "logprobs": (403, "You are not allowed to request logprobs from this model"),
    }
    refusing(server, refusals)
    for requests in (6, 6):  # the second time, the replies are the kept ones
        assert len(walk()[0].path) == 3 and len(server.requests) == requests
        assert "llm:small sampled its replies" in tiny_runner.stand_ins(walk.agent, Ablation(), "r2r")[0]
    assert fields(server.requests[-1]) == {"max_completion_tokens": 16_384}


def test_geminis_errors_are_read_inside_their_list(server, walk, tiny_runner):
    def error(message):
        return body(400, [{"error": {"code": 400, "message": message, "status": "INVALID_ARGUMENT"}}])

    server.answer = lambda _: error("API key not valid.")
    with pytest.raises(ServerFault, match=r"failed \(400: API key not valid"):
        walk()
    refusing(server, {"logprobs": error("Logprobs is not enabled for models/gemini-2.5-pro")})
    assert len(walk()[0].path) == 3
    assert fields(server.requests[-1]) == {"max_tokens": 16_384, "temperature": 0}
    assert "sampled" not in str(tiny_runner.stand_ins(walk.agent, Ablation(), "r2r"))


def test_a_cap_that_vllms_context_has_no_room_for_is_left_out(server, walk):
    too_long = (400, "This model's maximum context length is 4096 tokens. However, you requested 16684.")
    refusing(server, {"max_tokens": too_long, "max_completion_tokens": too_long})
    assert len(walk()[0].path) == 3
    assert fields(server.requests[-1]) == {"logprobs": True, "top_logprobs": 10, "temperature": 0}


@pytest.mark.parametrize(
    ("sent", "named"),
    [
        ({"message": {"content": "Action: A"}, "finish_reason": "length"}, "was cut off"),
        ({"message": {"content": "<think>if the answer is A, I would stop"}}, "thinking and no answer"),
        ({"message": {"content": None, "reasoning": "The answer is A."}}, "thinking and no answer"),
        ({"finish_reason": "stop"}, "an empty reply"),
        ({"message": {"content": None, "refusal": "I cannot help."}}, "declined to answer (I cannot help.)"),
        ({"message": {"content": "Action: A"}, "finish_reason": "error"}, "broke off its reply (error)"),
        ({"message": {"content": "Action: A"}, "finish_reason": "content_filter"}, "(content_filter)"),
        ((200, b'{"choices": [{"message": {"content": "Action: A'), "no chat completion"),
        (body(200, {"error": {"message": "Upstream failed"}}), "failed (Upstream failed)"),
        ((400, "The response was filtered due to the prompt."), "400: The response was filtered"),
        ((403, "Your input was flagged."), "403: Your input was flagged"),
    ],
)
def test_a_fault_is_the_servers_and_ends_its_episode_alone(server, walk, tmp_path, sent, named):
    server.answer = lambda text: sent if "Go straight" in text else two_moves(text)
    with pytest.raises(EpisodesLost, match="ended 1 of 2 episodes, which are not scored: 2_0") as lost:
        walk(episodes=2)
    assert named in str(lost.value) and "OPENAI_API_KEY" not in str(lost.value)
    assert [trace.episode.id for trace in lost.value.finished] == ["1_0"]
    assert len(kept_files(tmp_path)) == 3


def test_a_spent_quota_stops_the_job_at_once(server, walk):
    error = {"message": "You exceeded your current quota.", "code": "insufficient_quota"}
    server.answer = lambda _: body(429, {"error": error})
    with pytest.raises(InputError, match="quota or credit is used up") as stop:
        walk()
    assert not isinstance(stop.value, ServerFault) and len(server.requests) == 1


@pytest.mark.parametrize(
    "tokens",
    [
        ["Option", "A", "is", "near", "<0x0A>", "Action", ":", "A", "<0x0A>", "</s>"],
        ["▁Option", "▁A", "▁is", "▁near", "<0x0A>", "Action", ":", "▁A", "<0x0A>"],
        ["<think>", " A", "?", "</think>", "Option", " A", " is", " near", "\n", "Action", ":", " A", "\n"],
    ],
    ids=["without spaces", "with marks for spaces", "with thinking that the text lacks"],
)
def test_the_odds_are_found_where_tokens_do_not_join_up_to_the_text(server, walk, tokens):
    at = tokens.index(":") + 1
    space = tokens[at].removesuffix("A")
    rivals = [(f"{space}A", 0.5), (f"{space}C", 0.2), ("A", 0.1), ("the", 0.1)]
    content = [{"token": it, "top_logprobs": [{"token": it, "logprob": 0}]} for it in tokens]
    content[at]["top_logprobs"] = [{"token": it, "logprob": math.log(share)} for it, share in rivals]
    message = {"content": "Option A is near\nAction: A\n"}
    server.answer = lambda _: {"message": message, "logprobs": {"content": content}}
    odds = sorted(it.probability for it in walk()[0].steps[0].candidates)
    assert odds == pytest.approx([0, 0.25, 0.75])


def test_a_stand_in_for_a_key_garbles_no_reply(server, walk):
    server.answer = lambda _: "The exit is next, at x. Action: A"
    assert walk()[0].steps[0].reasoning == "The exit is next, at x. Action: A"


def test_the_pins_have_the_prompts_letters(walk):
    step = walk()[0].steps[1]
    options = step.prompt.partition("Options:\n")[2].partition("\n\n")[0].splitlines()
    lines = dict(line.split(". ", 1) for line in options)
    pins = {candidate_letter(step, at): action for at, action in enumerate(step.actions)}
    assert pins.keys() - {""} == lines.keys() and "go back" in str(lines)
    assert pins["A"].viewpoint is None and pins["B"] is step.chosen


def test_the_users_fields_are_sent_and_are_part_of_the_version(server, walk, tiny_runner):
    extra = {"reasoning_effort": "low", "temperature": 0.6, "logprobs": None}
    walk(max_tokens=500, extra_body=extra)
    assert fields(server.requests[0]) == {"max_tokens": 500, "temperature": 0.6, "reasoning_effort": "low"}
    assert "sampled" in tiny_runner.stand_ins(walk.agent, Ablation(), "r2r")[0]
    walk(max_tokens=900, extra_body=dict(reversed(extra.items())))
    assert walk.spent.calls == 0  # a whole reply is the same under a higher cap
    walk()
    assert walk.spent.calls == 3
    choices = ({}, {"max_tokens": 500}, {"extra_body": extra})
    assert len({language_agent("llm:small", server.endpoint, **it).version for it in choices}) == 3


@pytest.mark.parametrize(
    ("name", "choices", "message"),
    [
        ("llm:m", {"extra_body": "reasoning_effort=low"}, "--extra-body is no JSON object"),
        ("llm:m", {"extra_body": {"stream": True}}, "cannot set stream"),
        ("llm:m", {"max_tokens": -1}, "'-1' is no number of tokens"),
        ("hf:m", {"extra_body": {"top_p": 0.5}}, "only the object chat_template_kwargs"),
        ("gpt-5", {}, "Give llm:MODEL"),
    ],
)
def test_unusable_choices_are_refused(name, choices, message):
    with pytest.raises(InputError, match=message):
        language_agent(name, **choices)


def test_a_model_that_does_not_repeat_itself_keeps_its_paid_answers(server, walk):
    numbers = count()
    server.answer = lambda text: f"Idea {next(numbers)}. {two_moves(text)}"
    (first,) = walk()
    again, _ = walk(episodes=2)
    assert [step.reasoning for step in again.steps] == [step.reasoning for step in first.steps]
    assert walk.spent.calls == 3 + 2 and "does not repeat its replies" in walk.spent.account()
    server.answer = lambda text: f"Another model. {two_moves(text)}"
    with pytest.raises(AnswersChanged):
        walk(episodes=3)


@pytest.mark.parametrize(
    ("text", "tokens", "serves"),
    [
        ("Thought: here.\nAction: A", 9, True),
        ("Thought: without a cap.\nAction: A", 900, True),
        ("", 200, False),
        ("So if the answer is A, I would stop", 200, False),
        ("<think>if the answer is A, I would stop", 0, False),
        ("Thought: the thinking was not counted, and", 9, False),
    ],
)
def test_a_reply_kept_under_the_first_cap_serves_only_if_whole(server, walk, tmp_path, text, tokens, serves):
    walk()
    identity = content_key(["llm", "small", server.endpoint])
    key = content_key([identity, msgspec.json.encode((server.requests[0]["messages"], 200, 10))])
    for file in kept_files(tmp_path):
        file.unlink()
    file = tmp_path / "home" / "answers" / key[:2] / f"{key}.msgpack"
    file.parent.mkdir(exist_ok=True)
    stored = msgspec.msgpack.encode((1, {"text": text, "tokens": [], "tokens_in": 100, "tokens_out": tokens}))
    file.write_bytes(stored)
    (trace,) = walk()
    assert (len(trace.path), walk.spent.calls) == ((1, 0) if serves else (3, 3))
    assert file.read_bytes() == stored
