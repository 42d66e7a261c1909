"""Command lines written against the release. Together they use every option of every command."""

_ON = "--data data --dataset r2r --split val_unseen"
_SETTING = "--setting mask-direction --rate 0.5 --seed 1"
_LAB = "--tagger offline --device cpu"

EXPLORE = [
    f"--data data --port 8765 --host localhost --agent agent.safetensors {_LAB} --no-browser",
    "--browser --data data",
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
    "train envdrop-mini --data data --updates 1 --seed 1 --device cpu --out out.safetensors",
    f"landmarks --agent rcm-mini {_ON} --pairs data/FGR2R/FGR2R_val_unseen.json --skip-faulty {_SETTING} "
    f"--mask-style literal {_LAB} --json",
    f"landmarks compare {_ON} --train-split train --skip-faulty --views captions --updates 1 --seed 1 "
    "--device cpu --out agents --json",
    f"landmarks export {_ON} --cut random --skip-faulty --seed 1 --out out.json",
]
TOO_COSTLY = {"vlnviz landmarks compare": {"--full-size"}}
