"""Runs DUET's or HAMT's own evaluation on one annotation file, and writes one result file.

The program's `main` runs in this process, with three of its functions wrapped. No file of the lab's changes.
"""

from __future__ import annotations

import argparse
import importlib
import json
import os
import sys
import tempfile
from pathlib import Path
from typing import Any, Callable

from adapter_annotations import add_token_ids, find_annotations, read_records, texts_of


def read_options(description: str | None) -> argparse.Namespace:
    """The adapter's options, with the program's own as `theirs`, and their --dataset as `dataset`."""
    parser = argparse.ArgumentParser(description=description, epilog="The program's own options follow `--`.")
    parser.add_argument("--repo", type=_path, required=True, help="your clone of the program")
    parser.add_argument("--annotations", type=_path, required=True, help="the file to walk, or its folder")
    parser.add_argument("--split", default="val_unseen", help="chooses among a folder's files")
    parser.add_argument("--out", type=_path, required=True, help="the result file to write")
    parser.add_argument("--features", type=_path, help="image features to read in place of the program's")
    parser.add_argument("--steps", action="store_true", help="record probabilities and attention")
    parser.add_argument("--heads", action="store_true", help="the same, with each head's attention")
    words = sys.argv[1:]
    end = words.index("--") if "--" in words else len(words)
    options = parser.parse_args(words[:end])
    options.steps |= options.heads
    options.theirs = [os.path.expanduser(word) for word in words[end + 1 :]]  # noqa: PTH111 (not all are paths)
    of_program = argparse.ArgumentParser(add_help=False)
    of_program.add_argument("--dataset", default="r2r")
    options.dataset = of_program.parse_known_args(options.theirs)[0].dataset
    return options


def _path(text: str) -> Path:
    return Path(text).expanduser().absolute()  # no shell expands `~`, and the working folder will change


def evaluate(options: argparse.Namespace, source: str, script: str, record: Callable[[Any], None]) -> None:
    """Runs `script` of the repository's folder `source`. `record` makes an agent keep its steps."""
    file = find_annotations(options.annotations, options.split)
    records = read_records(file)
    if options.out.is_dir() or options.out.resolve() == file.resolve() or not options.out.parent.is_dir():
        sys.exit(f"--out: {options.out} must name a result file, in a folder that exists.")
    program = _import(options.repo, source, script)
    with tempfile.TemporaryDirectory(prefix="vlnviz-") as scratch:
        args = _arguments(program, options, scratch)
        args.batch_size = min(args.batch_size, sum(len(texts_of(it)) for it in records))  # it must be full
        tokenizer = program.get_tokenizer(args)
        add_token_ids(records, tokenizer, args.max_instr_len, file)
        given = Path(scratch, "annotations.json")
        given.write_text(json.dumps(records))
        agents = _watch_agents(program, record) if options.steps else []
        _run(program, args, given)
        written = list(Path(args.pred_dir).glob("*.json"))
        if len(written) != 1:
            sys.exit(f"{script} wrote {len(written)} result files to its pred_dir. The adapter needs one.")
        results = json.loads(written[0].read_text())
    if options.steps:
        _add_steps(results, agents[-1].results, tokenizer, args.max_action_len)
    unfinished = options.out.with_name(f".{options.out.name}.{os.getpid()}")
    unfinished.write_text(json.dumps(results, separators=(",", ":")))
    unfinished.replace(options.out)
    print(f"Wrote {len(results)} results to {options.out}.")


def _import(repo: Path, source: str, script: str) -> Any:
    """Imports the program from where its own scripts start it, so that their relative paths hold."""
    folder = next((it for it in (repo / source, repo) if (it / script).is_file()), None)
    if folder is None:
        sys.exit(f"--repo: {repo} has no {source}/{script}. Name your clone of the program.")
    os.chdir(folder)
    sys.path.insert(0, str(folder))
    sys.dont_write_bytecode = True
    try:
        return importlib.import_module(script[: -len(".py")].replace("/", "."))
    except ImportError as error:
        sys.exit(
            f"{script} cannot be imported by {sys.executable}: {error}. Start the adapter with the "
            "Python of the program's environment, and with the simulator on PYTHONPATH."
        )


def _arguments(program: Any, options: argparse.Namespace, scratch: str) -> argparse.Namespace:
    """The program skips a split whose results exist, so it gets an empty folder for them."""
    ours = ["--test", "--submit", "--world_size", "1", "--output_dir", scratch]
    sys.argv = [program.__file__, *options.theirs, *ours]
    args = program.parse_args()
    args.img_ft_file = str(options.features or args.img_ft_file)
    weights = args.resume_file or args.bert_ckpt_file
    if not weights:  # it ignores a misspelt option, and would walk with random weights
        sys.exit("The program has no weights. Give its --resume_file, after `--`.")
    for needed in (weights, args.img_ft_file, args.connectivity_dir):
        if not Path(needed).exists():
            sys.exit(
                f"The program needs {Path(needed).absolute()}, which is missing. "
                f"Check its options, whose relative paths start in {Path.cwd()}."
            )
    return args


def _run(program: Any, args: argparse.Namespace, annotations: Path) -> None:
    construct_instrs, valid = program.construct_instrs, program.valid

    def from_our_file(folder: str, dataset: str, splits: list[str], *rest: Any, **named: Any) -> Any:
        # Both programs take a split whose name has a slash for a file's path.
        return construct_instrs(folder, dataset, [annotations.as_posix()], *rest, **named)

    def on_one_split(args: Any, train_env: Any, val_envs: dict[str, Any], *rest: Any, **named: Any) -> Any:
        # Every split holds our file. One called "test" is not scored, so it needs no goals.
        return valid(args, train_env, {"test": next(iter(val_envs.values()))}, *rest, **named)

    program.parse_args, program.construct_instrs, program.valid = lambda: args, from_our_file, on_one_split
    program.main()


def _watch_agents(program: Any, record: Callable[[Any], None]) -> list[Any]:
    """Has each agent that the program makes record its steps. The list gains those agents."""
    agents = []

    def watched(agent_class: type) -> Callable[..., Any]:
        def make(*arguments: Any, **named: Any) -> Any:
            agents.append(agent_class(*arguments, **named))
            try:
                record(agents[-1])
            except AttributeError as error:
                sys.exit(f"--steps does not know this network ({error}). Record its steps in its own code.")
            return agents[-1]

        return make

    classes = {name: it for name, it in vars(program).items() if hasattr(it, "make_equiv_action")}
    if not classes:
        sys.exit("--steps finds no agent with make_equiv_action. Record its steps in its own code.")
    for name, agent_class in classes.items():
        setattr(program, name, watched(agent_class))
    return agents


def _add_steps(results: list[dict[str, Any]], walks: dict[str, Any], tokenizer: Any, limit: int) -> None:
    for result in results:
        walk = walks[result["instr_id"]]
        result.update(tokens=tokenizer.convert_ids_to_tokens(walk["token_ids"]), steps=walk["vlnviz_steps"])
        odds = result["steps"][-1]["probabilities"]
        result["ran_out"] = len(result["steps"]) == limit and odds["stop"] < max(odds.values())
