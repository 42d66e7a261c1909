"""Command lines written against the releases. Together they use every option of every command."""

from tests.release.jobs import ENDPOINT

_ON = "--data data --dataset r2r --split val_unseen"
_SETTING = "--setting mask-direction --rate 0.5 --seed 1"
_LAB = "--tagger offline --device cpu"
_MODEL = f"--endpoint {ENDPOINT} --prompt prompt.txt"
_SPENDING = f"{_MODEL} --yes --max-calls 0 --concurrency 2"

EXPLORE = [
    f"--data data --port 8765 --host localhost --agent agent.safetensors {_LAB} --no-browser",
    f"--browser --data data --setting own_settings:no_left {_MODEL}",
]
SCRIPT = [
    "doctor --data data --device cpu --json",
    f"stats {_ON} --tagger offline --json",
    f"ablate {_ON} {_SETTING} --mask _ --tagger offline --out out.json",
    f"run --agent envdrop-mini {_ON} {_SETTING} --mask-style literal {_LAB} --out out.json",
    f"score results.json {_ON} {_SETTING} --save-as other --json",
    f"study table-6 {_ON} --agent envdrop-mini --setting mask-object --rate 0.5 --mask-style literal "
    f"--seeds 1 --metric spl --cluster house --fresh --workers 1 --scheduler '' {_LAB} --json",
    f"views house3 e --data data --setting mask-mentioned --instruction 'the sofa' --rate 1 --seed 1 {_LAB} "
    "--out views",
    f"features {_ON} --encoder demo-colour --setting flip --rate 0.5 --seed 1 --format hdf5 --device cpu "
    "--out flipped",
    "fetch matterport --data data --yes",
    f"export map --data data --view episode=1_0 --size slide --results results.json {_LAB} --out out.svg",
    "export table-6 --data data --agent envdrop-mini --metric spl --out out.csv",
    "train envdrop-mini --data data --updates 1 --minutes 9 --seed 1 --device cpu --out out.safetensors",
    f"landmarks --agent rcm-mini {_ON} --pairs data/FGR2R/FGR2R_val_unseen.json --skip-faulty {_SETTING} "
    f"--mask-style literal {_LAB} --json",
    f"landmarks compare {_ON} --train-split train --skip-faulty --views captions --updates 1 --seed 1 "
    "--device cpu --out agents --json",
    f"landmarks export {_ON} --cut random --skip-faulty --seed 1 --out out.json",
    # Since 39ecbb4:
    f"ablate table-6 {_ON} --limit 4 --seeds 1 --out files",
    f"ablate {_ON} --mask-words words.txt --mask-style token --episodes ids.txt --out out.json",
    f"run --agent shortest {_ON} --mask-words words.txt --limit 4 {_SPENDING} --out out.json",
    f"run --agent shortest {_ON} --episodes ids.txt --out out.json",
    f"score ablated/default/results.json {_ON} --manifest ablated --save-as set --replace --json",
    f"score results.json results.json {_ON} --limit 4 --json",
    f"score results.json {_ON} --episodes ids.txt --per-episode each.csv --json",
    f"score results.json {_ON} --sample --label 'no depth' --save-as other --json",
    "score found.json --data data --dataset reverie --convention duet --json",
    f"study {_ON} --agent shortest --mask-words words.txt --seeds 1 --limit 4 {_SPENDING} --json",
    f"study {_ON} --agent labelled --label 'no depth' --json",
    f"study {_ON} --setting no-instruction --episodes ids.txt "
    "--command 'python own_program.py {in} {out}' --save-as program --replace --json",
    f"compare results.json shortest {_ON} --by length --by turns --metric spl --cluster house --limit 4 "
    f"--run --per-episode each.csv {_SPENDING} {_LAB} --json",
    f"compare envdrop-mini {_ON} --setting mask-direction --rate 0.5 --mask-style literal "
    "--episodes ids.txt --run --part metrics --size one-column --out out.svg",
    f"submit results.json {_ON} --out out.json",
    f"export instruction --data data --setting own_settings:no_left --view episode=1_0&words=no_left "
    f"{_SPENDING} --out out.svg",
    f"landmarks --agent shortest {_ON} {_SPENDING} --json",
]
USED_ELSEWHERE = {"vlnviz train": {"--resume"}}
TOO_COSTLY = {"vlnviz landmarks compare": {"--full-size"}}
