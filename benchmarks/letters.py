"""On HELOC: the letters that `advise` holds, and its CPU time and peak memory, start included.

For three seeds of 100 refused applicants:  letters.py --model monotone --refused 100 --seeds 0 1 2
Beside another checkout, on the same file:  letters.py --rows 2000 --checkout . ../previous
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from itertools import product
from pathlib import Path

import pandas as pd
from run import ONE_THREAD, ROOT

import recourse_book as rb
from recourse_book.models.kinds import train_model

HEDGES = re.compile("exactly|no more|did not find")


def applicants(given: argparse.Namespace, seed: int) -> pd.DataFrame:
    """The test rows first, and then those that the model was trained on."""
    data = rb.load_heloc(seed=seed)
    rows = pd.concat([data.test, data.train])
    if given.refused:
        return train_model(given.model, data, seed=seed).rejected(rows).head(given.refused)
    return rows.head(given.rows)


def measure(checkout: Path, people: pd.DataFrame, model: str, seed: int) -> str:
    with tempfile.TemporaryDirectory() as folder:
        people.to_csv(Path(folder, "day.csv"), index=False)
        command = [sys.executable, "-m", "recourse_book.publishing", "advise", "day.csv"]
        for name, value in {"dataset": "heloc", "model": model, "seed": seed}.items():
            command += ["-p", name, str(value)]
        environment = os.environ | ONE_THREAD | {"PYTHONPATH": str(checkout.resolve() / "src")}
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL)
        _, status, used = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"advise failed in {checkout}.")
        table = pd.read_csv(Path(folder, "advice", "decisions.csv"))
        letters = Path(folder, "advice", "letters.html").read_text(encoding="utf-8")
    refused = table[table["decision"] == "refused"]
    held = refused["held"].count() if "held" in refused else 0
    hedged = sum(bool(HEDGES.search(letter)) for letter in letters.split("<article")[1:])
    return (
        f"{len(table):,} applicants, {len(refused):,} refused, {refused['advice'].count():,} "
        f"advised, {held} held, {hedged} sent with a hedge. "
        f"{used.ru_utime + used.ru_stime:.1f} CPU seconds, {used.ru_maxrss / 1024:.0f} MB at most."
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--model", default="boosted")
    parser.add_argument("--rows", type=int, default=300)
    parser.add_argument("--refused", type=int, help="so many refused rows, in place of --rows")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--checkout", type=Path, nargs="+", default=[ROOT])
    given = parser.parse_args()
    for seed, checkout in product(given.seeds, given.checkout):
        found = measure(checkout, applicants(given, seed), given.model, seed)
        print(f"{checkout}, {given.model}, seed {seed}: {found}", flush=True)


if __name__ == "__main__":
    main()
