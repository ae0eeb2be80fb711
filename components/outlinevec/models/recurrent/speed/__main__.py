"""The benchmark on made-up batches, for a host with only torch, numpy and safetensors."""

from argparse import ArgumentParser

import torch

from outlinevec.models.families import recurrent_keys
from outlinevec.models.recurrent.speed.measure import measure_speed, paper_settings, speed_table
from outlinevec.models.recurrent.speed.synthetic import synthetic_corpus
from outlinevec.training.devices import best_device


def main() -> None:
    parser = ArgumentParser("python -m outlinevec.models.recurrent.speed", description=__doc__)
    parser.add_argument("families", nargs="*", default=["ours", "cse2", "skip-thought"])
    parser.add_argument("--width", type=int, default=512)
    parser.add_argument("--vocabulary", type=int, default=20_000)
    parser.add_argument("--batch", type=int, default=64)
    parser.add_argument("--seconds", type=float, default=9)
    given = parser.parse_args()
    if unknown := set(given.families) - set(recurrent_keys()):
        parser.error(f"no family {min(unknown)!r}; use one of {', '.join(recurrent_keys())}")
    corpus = synthetic_corpus(given.vocabulary, given.width)
    device = torch.cuda.get_device_name() if best_device().type == "cuda" else "the CPU"
    for key in given.families:
        settings = paper_settings(key, given.width, given.batch)
        print(f"\n{key} at width {given.width} on {device}, with made-up batches")
        print(speed_table(measure_speed(key, corpus, settings, given.seconds)))


if __name__ == "__main__":
    main()
