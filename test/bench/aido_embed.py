"""Time AIDO.RNA's own code, with ModelGenerator on PYTHONPATH, on a model file from rna-import.

Prints the fastest batch size, then the seconds of its forward passes. Sequences are sorted by
length, which spares upstream most of its padding.
"""

import argparse
import time
from pathlib import Path

import torch
from modelgenerator.huggingface_models import rnabert
from safetensors.torch import load_file
from transformers.modeling_utils import no_init_weights


def load_encoder(config: Path, weights: Path) -> torch.nn.Module:
    with no_init_weights():
        model = rnabert.RNABertForMaskedLM(rnabert.RNABertConfig.from_json_file(config))
    tensors = {
        name.removeprefix("bert."): tensor
        for name, tensor in load_file(weights).items()
        if name.startswith("bert.")
    }
    model.bert.load_state_dict(tensors, assign=True)
    return model.bert.eval()


def forward_seconds(encoder: torch.nn.Module, rows: list[torch.Tensor], batch_size: int) -> float:
    start = time.perf_counter()
    for first in range(0, len(rows), batch_size):
        tokens = torch.nn.utils.rnn.pad_sequence(rows[first : first + batch_size], batch_first=True)
        encoder(tokens, attention_mask=tokens.ne(0).long())
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config", type=Path)
    parser.add_argument("weights", type=Path)
    parser.add_argument("fasta", type=Path, help="one line for each sequence")
    parser.add_argument("--threads", type=int, required=True)
    parser.add_argument("--batch-sizes", default="1")
    args = parser.parse_args()

    torch.set_num_threads(args.threads)
    torch.set_grad_enabled(False)
    vocabulary = Path(rnabert.__file__).with_name("vocab.txt")
    tokenizer = rnabert.RNABertTokenizer(str(vocabulary), version="v2")
    sequences = sorted(args.fasta.read_text().splitlines()[1::2], key=len)
    rows = [torch.tensor(tokenizer(text.replace("U", "T"))["input_ids"]) for text in sequences]
    encoder = load_encoder(args.config, args.weights)

    forward_seconds(encoder, [rows[0][:8]] * 3, 1)  # TorchScript optimises on its first calls.
    sizes = map(int, args.batch_sizes.split(","))
    seconds, size = min((forward_seconds(encoder, rows, size), size) for size in sizes)
    print(size, seconds, sep="\n")


if __name__ == "__main__":
    main()
