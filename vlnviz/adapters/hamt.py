"""Runs your clone of HAMT (cshizhe/VLN-HAMT) on one annotation file of R2R, R4R, R2R-Back or RxR."""

from __future__ import annotations

import sys
from typing import Any

from adapter_evaluation import evaluate, read_options
from adapter_steps import LastLayer, Latest, add_step, probabilities, views_in_order


def record_steps(agent: Any, heads: bool) -> None:
    """Notes each decision as it is carried out. The attention is that of the best-scored action."""
    network, move = agent.vln_bert.vln_bert, agent.make_equiv_action
    scores, layer = Latest(network.next_action), LastLayer(network.encoder)
    fused = Latest(network.encoder.x_layers[-1])

    def step_of(episode: int, observation: dict[str, Any], choice: int) -> dict[str, Any]:
        actions = [*(it["viewpointId"] for it in observation["candidate"]), "stop"]
        logits = scores.output[episode, :, 0].tolist()  # by now masked in place, as by --no_cand_backtrack
        best = logits.index(max(logits))
        # The layer's rows are the history, the candidates, the stop and the other views.
        history = fused.output[1].shape[1] - len(logits)
        taken, others = views_in_order(observation)
        views = dict(enumerate(taken, start=history))
        if agent.args.ob_type == "pano":
            views.update(enumerate(others, start=history + len(actions)))
        return {
            "choice": actions[choice],  # -1 is the stop
            "probabilities": probabilities(actions, logits),
            "word_attention": layer.on_words(episode, history + best, observation),
            "view_attention": layer.on_views(episode, history + best, views),
        }

    def record_and_move(choices: Any, observations: Any, walks: Any) -> None:
        for episode, observation in enumerate(observations):
            add_step(walks[episode], observation, step_of(episode, observation, choices[episode]), heads)
        move(choices, observations, walks)

    agent.make_equiv_action = record_and_move


def main() -> None:
    options = read_options(__doc__)
    if options.steps and options.dataset == "r2r_back":
        sys.exit("--steps cannot record R2R-Back, whose agent stops twice. Leave it out.")
    evaluate(options, "finetune_src", "r2r/main.py", lambda agent: record_steps(agent, options.heads))


if __name__ == "__main__":
    main()
