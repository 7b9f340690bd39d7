import argparse
import importlib
import os

USUAL = [
    "verdicts",
    "red_builds",
    "compiled",
    "large_pushes",
    "replies",
    "economy",
    "webhooks",
    "command_line",
    "proposals",
    "workers",
    "growth",
    "sweep",
]

parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument(
    "parts",
    nargs="*",
    help=f"of {', '.join(USUAL)}, polling and load; all but the last two if none",
)
for part in parser.parse_args().parts or USUAL:
    print(f"\n{part} (load average {os.getloadavg()[0]:.1f}, {os.cpu_count()} cores)", flush=True)
    for label, figure in importlib.import_module(f"benchmarks.{part}").run():
        print(f"  {label:<62}{figure}", flush=True)
