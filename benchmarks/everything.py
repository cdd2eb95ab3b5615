"""Run every speed benchmark in the manual. It needs an idle machine, and about half an hour.

    python3 -m venv peers && peers/bin/pip install jaxmarl==0.2.0 jax==0.11.2 magent2==0.3.4
    python everything.py [--peers-python peers/bin/python] [--plot speed.png]

The options are those of compare.py. The viewer's window needs a display.
"""

import subprocess
import sys
from pathlib import Path

SCRIPTS = [
    ["compare.py", *sys.argv[1:]],
    ["builtin.py"],
    ["scale.py"],
    ["features.py"],
    ["viewer.py"],
    ["tuning.py", "speed"],
    ["tactics.py", "swarm"],
    ["campaign.py", "speed"],
]

if __name__ == "__main__":
    for script, *arguments in SCRIPTS:
        print(f"\n# {script}\n", flush=True)
        subprocess.run([sys.executable, Path(__file__).with_name(script), *arguments], check=True)
