#!/usr/bin/env python3
"""Write this folder's checkpoints with PyTorch, and the answers with the safetensors package."""

import argparse
import collections
import gzip
import io
import json
import math
import os
import zipfile
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import torch
from safetensors.torch import save_file

HERE = Path(__file__).parent
Tensors = dict[str, torch.Tensor]


class MakesFolder:
    """Unpickling this in Python calls a function."""

    def __reduce__(self) -> tuple[Any, ...]:
        return os.mkdir, ("pickle-was-run",)


def saved(content: object, **options: Any) -> bytes:
    buffer = io.BytesIO()
    torch.save(content, buffer, **options)
    return buffer.getvalue()


def repacked(archive: bytes, compression: int) -> bytes:
    """With the zip64 fields that PyTorch itself writes only past 4 GB."""
    buffer = io.BytesIO()
    with (
        mock.patch.object(zipfile, "ZIP64_LIMIT", 0),
        zipfile.ZipFile(io.BytesIO(archive)) as source,
        zipfile.ZipFile(buffer, "w") as target,
    ):
        for name in source.namelist():
            target.writestr(zipfile.ZipInfo(name), source.read(name), compression)
    return buffer.getvalue()


def write_answers(tensors: Tensors, name: str) -> None:
    copies = {key: value.detach().contiguous().clone() for key, value in tensors.items()}
    save_file(copies, HERE / name)


def write_containers() -> None:
    block = torch.randn(4, 5, 6)
    labelled = torch.randn(3)
    vars(labelled)["note"] = "an attribute"
    state = torch.nn.Linear(3, 2).state_dict()
    state.update(
        block=block,
        permuted=block.permute(2, 0, 1),
        sliced=block[1:3, ::2, 1:],
        row=block[2, 3],
        expanded=block[0, 0].expand(2, 6),
        parameter=torch.nn.Parameter(torch.randn(2, 2)),
        labelled=labelled,
        half=torch.randn(3, 4).half().T,
        bfloat=torch.randn(5).bfloat16(),
        scalar=torch.tensor(7),
        empty=torch.zeros(0, 3),
    )
    write_answers(state, "views.safetensors")
    training = {
        "model": collections.OrderedDict((f"module.{key}", value) for key, value in state.items()),
        "optimizer": {"state": {0: {"exp_avg": torch.randn(3).double()}}, "betas": (0.9, 0.95)},
        "args": argparse.Namespace(rate=1e-3, tags={"a"}, fixed=frozenset([1]), key=b"\xff"),
        "numpy": [np.float64(0.5), np.arange(3)],
        "numbers": [None, True, -70_000, 300, -(2**40), 2**80],
        "hook": MakesFolder(),
    }
    older = {"_use_new_zipfile_serialization": False}
    files = {f"protocol{n}.pt": saved(training, pickle_protocol=n) for n in (2, 3, 4, 5)}
    files |= {f"older{n}.pt": saved(training, pickle_protocol=n, **older) for n in (2, 4)}
    with mock.patch.object(torch.serialization, "location_tag", return_value="cuda:0"):
        files["cuda.pt"] = saved(state)
    files["zip64.pt"] = repacked(saved(state), zipfile.ZIP_STORED)
    files["deflated.pt"] = repacked(saved({"a": block}), zipfile.ZIP_DEFLATED)
    files["whole_module.pt"] = saved(torch.nn.Linear(1, 1))
    files["huge_view.pt"] = saved({"a": torch.zeros(1).expand(2**20, 2**20)})
    for name, content in files.items():
        (HERE / name).write_bytes(content)


def manifest_shapes(model: str) -> dict[str, list[int]]:
    text = gzip.decompress((HERE.parent / "manifests" / f"{model}.tsv.gz").read_bytes()).decode()
    rows = [line.split("\t") for line in text.splitlines()[1:]]
    return {row[0]: [int(size) for size in row[1].split("x")] for row in rows}


def write_protenix() -> None:
    """The tiny model's tensors. To keep the file small, all view one repeating storage."""
    shapes = manifest_shapes("protenix_tiny_default_v0.5.0")
    shapes["input_embedder.linear_esm.weight"] = [449, 2560]
    storage = (torch.arange(max(map(math.prod, shapes.values())) + 4) % 4).half()
    state = collections.OrderedDict(
        (f"module.{name}", storage[len(name) % 4 :][: math.prod(shape)].view(shape))
        for name, shape in shapes.items()
    )
    content = saved({"model": state, "step": 1})
    (HERE / "protenix_tiny.pt.gz").write_bytes(gzip.compress(content, mtime=0))


def write_aido() -> None:
    """Two blocks of the 650M model, narrowed, as two shards with an index."""
    narrow = {16: 16, 1280: 8, 3392: 12}
    state = {
        name: torch.randn([narrow[size] for size in shape])
        for name, shape in manifest_shapes("aido_rna_650m").items()
        if ".layer." not in name or int(name.split(".")[3]) < 2
    }
    state["cls.predictions.decoder.weight"] = state["bert.embeddings.word_embeddings.weight"]
    write_answers({k: v for k, v in state.items() if ".decoder." not in k}, "aido.safetensors")
    folder = HERE / "aido"
    folder.mkdir(exist_ok=True)
    shard_of = {
        name: f"pytorch_model-0000{1 + (i > 20)}-of-00002.bin" for i, name in enumerate(state)
    }
    for shard in set(shard_of.values()):
        torch.save({k: v for k, v in state.items() if shard_of[k] == shard}, folder / shard)
    config = {
        "model_type": "rnabert",
        "num_hidden_layers": 2,
        "hidden_size": 8,
        "num_attention_heads": 2,
        "intermediate_size": 12,
        "vocab_size": 16,
        "add_linear_bias": True,
        "normalization_type": "LayerNorm",
        "layer_norm_eps": 1e-6,
        "hidden_act": "swiglu",
        "position_embedding_type": "rope",
        "rotary_percent": 1.0,
        "max_position_embeddings": 512,
    }
    index = {"weight_map": shard_of}
    (folder / "config.json").write_text(json.dumps(config, indent=2) + "\n")
    (folder / "pytorch_model.bin.index.json").write_text(json.dumps(index, indent=2) + "\n")


if __name__ == "__main__":
    torch.manual_seed(0)
    write_containers()
    write_protenix()
    write_aido()
