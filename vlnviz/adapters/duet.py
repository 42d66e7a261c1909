"""Runs your clone of DUET (cshizhe/VLN-DUET) on one annotation file of R2R, R4R or REVERIE."""

from __future__ import annotations

from typing import Any

from adapter_evaluation import evaluate, read_options
from adapter_steps import LastLayer, Latest, add_step, probabilities, views_in_order


def record_steps(agent: Any, heads: bool) -> None:
    """Notes each decision as it is carried out. The attention is that of the best-scored action."""
    network, move = agent.vln_bert.vln_bert, agent.make_equiv_action
    decision = Latest(agent.vln_bert)
    on_map, on_spot = LastLayer(network.global_encoder.encoder), LastLayer(network.local_encoder.encoder)
    is_local = agent.args.fusion == "local"
    scores = {"local": "local_logits", "global": "global_logits"}.get(agent.args.fusion, "fused_logits")

    def step_of(episode: int, observation: dict[str, Any]) -> dict[str, Any]:
        _, given = decision.inputs
        nearby = ["stop", *given["vp_cand_vpids"][episode][1:]]
        actions = nearby if is_local else ["stop", *given["gmap_vpids"][episode][1:]]
        logits = decision.output[scores][episode].tolist()
        best = logits.index(max(logits))
        # A jump has no row in the local branch, so the stop's stands for it.
        local_row = nearby.index(actions[best]) if actions[best] in nearby else 0
        taken, others = views_in_order(observation)
        return {
            "probabilities": probabilities(actions, logits),
            "word_attention": (on_spot if is_local else on_map).on_words(episode, best, observation),
            "view_attention": on_spot.on_views(episode, local_row, dict(enumerate(taken + others, start=1))),
        }

    def record_and_move(targets: list[str | None], maps: Any, observations: Any, walks: Any) -> None:
        for episode, observation in enumerate(observations):
            step = {"choice": targets[episode] or "stop", **step_of(episode, observation)}
            add_step(walks[episode], observation, step, heads)
        move(targets, maps, observations, walks)

    agent.make_equiv_action = record_and_move


def main() -> None:
    options = read_options(__doc__)
    script = "reverie/main_nav_obj.py" if options.dataset == "reverie" else "r2r/main_nav.py"
    evaluate(options, "map_nav_src", script, lambda agent: record_steps(agent, options.heads))


if __name__ == "__main__":
    main()
