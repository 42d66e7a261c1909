"""A stand-in for DUET's and HAMT's evaluation scripts, with their habits and the names that the adapters use.

It reads a fixed folder, loads every split, skips those with results, and needs a full batch. Its agent reads
token ids only: it follows the reference path, but stops at once if a word is masked. The tests copy this file
to where either repository has its script.
"""

import argparse
import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np

IS_DUET = "map_nav_src" in __file__
SPECIAL = ["[PAD]", "[CLS]", "[SEP]", "[MASK]"]
CANDIDATE_VIEW, HISTORY = 14, 2


class Tokenizer:
    """A word's id is its letters, read as a number."""

    mask_token = "[MASK]"

    def encode(self, text):
        words = ["[CLS]", *text.replace("[MASK]", " [MASK] ").split(), "[SEP]"]
        return [SPECIAL.index(it) if it in SPECIAL else int.from_bytes(it.encode(), "big") for it in words]

    def convert_ids_to_tokens(self, ids):
        return [SPECIAL[it] if it < 4 else it.to_bytes(40, "big").lstrip(b"\0").decode() for it in ids]


class Module:
    def __init__(self, **parts):
        self.__dict__.update(parts, hooks=[])

    def register_forward_hook(self, hook):
        self.hooks.append(hook)

    def gives(self, output, *inputs):
        for hook in self.hooks:
            hook(self, inputs, output)


class Encoder:
    """In head h, query q puts (q + 1) / 100 on word h, and (q + k + h) / 1000 on each key k."""

    def __init__(self):
        self.words, self.views = Module(), Module()
        self.layer = Module(
            visual_attention=Module(att=Module(dropout=self.words)),
            visn_self_att=SimpleNamespace(self=Module(dropout=self.views)),
        )
        self.x_layers = [None, self.layer]

    def attend(self, batch, rows):
        head, query, key = np.ogrid[:2, :rows, :rows]
        self.words.gives(np.array([(query + 1) / 100 * (np.arange(80) == head)] * batch))
        self.views.gives(np.array([(query + key + head) / 1000] * batch))
        self.layer.gives((None, np.zeros((batch, rows, 1))))


class Agent:
    """It has two candidates in one view: the path's next viewpoint, and one that it may not choose."""

    def __init__(self, args):
        self.args, self.results, self.encoder = args, {}, Encoder()
        branch = Module(encoder=self.encoder)
        parts = {"global_encoder": branch, "local_encoder": branch, "next_action": Module()}
        self.vln_bert = Module(vln_bert=Module(encoder=self.encoder, **parts))

    def make_equiv_action(self, actions, *rest):
        *_, observations, walks = rest
        for action, observation, walk in zip(actions, observations, walks, strict=True):
            if action not in (None, -1):
                walk["path"].append(observation["candidate"][0]["viewpointId"])

    def decide(self, observations, walks, moves):
        ahead = [it["candidate"][0]["viewpointId"] for it in observations]
        odds = np.log([(1, 3) if move else (3, 1) for move in moves])
        logits = np.full((len(moves), 38), -np.inf)
        self.encoder.attend(len(moves), 38 if IS_DUET else 38 + HISTORY)
        if IS_DUET:
            logits[:, [0, 2]] = odds
            nodes = {
                "gmap_vpids": [[None, "barred", it] for it in ahead],
                "vp_cand_vpids": [[None, it, "barred"] for it in ahead],
            }
            self.vln_bert.gives({"fused_logits": logits}, "navigation", nodes)
            targets = [it if move else None for it, move in zip(ahead, moves, strict=True)]
            self.make_equiv_action(targets, None, observations, walks)
        else:
            logits[:, [2, 0]] = odds
            self.vln_bert.vln_bert.next_action.gives(logits[..., None])
            self.make_equiv_action([0 if move else -1 for move in moves], observations, walks)

    def rollout(self, batch):
        walks = [{"path": it["path"][:1]} for it in batch]
        for _ in range(self.args.max_action_len):
            observations, moves = [], []
            for item, walk in zip(batch, walks, strict=True):
                rest = item["path"][len(walk["path"]) :]
                names = [*rest, "nowhere"][0], "barred"
                candidates = [{"viewpointId": it, "pointId": CANDIDATE_VIEW} for it in names]
                observations.append({**item, "viewpoint": walk["path"][-1], "candidate": candidates})
                moves.append(bool(rest) and SPECIAL.index("[MASK]") not in item["instr_encoding"])
            self.decide(observations, walks, moves)
        self.results.update({it["instr_id"]: walk for it, walk in zip(batch, walks, strict=True)})


def get_tokenizer(args):
    return Tokenizer()


def parse_args():
    parser = argparse.ArgumentParser()
    for flag in ("--test", "--submit"):
        parser.add_argument(flag, action="store_true")
    parser.add_argument("--output_dir", default="../datasets/experiment")
    parser.add_argument("--resume_file")
    parser.add_argument("--max_action_len", type=int, default=6)
    parser.set_defaults(bert_ckpt_file=None, batch_size=8, max_instr_len=80, fusion="avg", ob_type="pano")
    parser.set_defaults(anno_dir="../datasets/annotations", connectivity_dir="../datasets")
    args = parser.parse_known_args()[0]
    args.img_ft_file, args.pred_dir = "../datasets/features.txt", f"{args.output_dir}/preds"
    Path(args.pred_dir).mkdir(parents=True, exist_ok=True)
    return args


def construct_instrs(anno_dir, dataset, splits, max_instr_len):
    file = Path(splits[0] if "/" in splits[0] else f"{anno_dir}/{dataset}_{splits[0]}_enc.json")
    return [
        {"instr_id": f"{it['path_id']}_{k}", "path": it["path"], "instr_encoding": ids[:max_instr_len]}
        for it in json.loads(file.read_text())
        for k, ids in enumerate(it["instr_encodings"])
    ]


def valid(args, train_env, val_envs):
    agent = Agent(args)
    for split, items in val_envs.items():
        file = Path(args.pred_dir, f"submit_{split}.json")
        if file.exists():
            continue
        assert len(items) >= args.batch_size
        print(f"Walking {len(items)} instructions with {Path(args.img_ft_file).read_text()}.")
        agent.rollout(items)
        if args.submit:
            results = [{"instr_id": key, "trajectory": it["path"]} for key, it in agent.results.items()]
            file.write_text(json.dumps(results))


def main():
    args = parse_args()
    assert args.test, "It would train."
    splits = ("train", "val_seen", "val_unseen")
    envs = {it: construct_instrs(args.anno_dir, "R2R", [it], args.max_instr_len) for it in splits}
    valid(args, envs.pop("train"), envs)
