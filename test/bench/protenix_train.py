"""Print the seconds of Protenix v0.4.6's second training step, with seeded weights.

    protenix_train.py MANIFEST.tsv TOKENS SAMPLES CHUNK THREADS

Protenix and ../shared/tools must be on PYTHONPATH. The step has one cycle, and upstream's own
dropout, rollout, checkpointing, optimiser and average. The labels are conformers on a helix.
"""

import copy
import sys
import time
from pathlib import Path
from typing import Any

import torch
from protenix_fixture import Upstream, seed_all


def make_target(upstream: Any, tokens: int) -> tuple[dict[str, Any], dict[str, Any]]:
    chain = {"sequence": ("GCAU" * tokens)[:tokens], "count": 1}
    features, atoms, _ = upstream.featurise({"name": "step", "sequences": [{"rnaSequence": chain}]})
    parser = upstream.data_module("core", "parser")
    atoms = parser.AddAtomArrayAnnot.add_ref_info_and_res_perm(atoms)
    featuriser = upstream.data_module("core", "featurizer").Featurizer(None, atoms)
    features["atom_perm_list"] = featuriser.get_atom_permutation_list()
    features["resolution"] = torch.tensor([2.0])
    residue = features["ref_space_uid"].float()
    helix = torch.stack([9 * (0.57 * residue).cos(), 9 * (0.57 * residue).sin(), 2.8 * residue], -1)
    resolved = torch.ones(len(residue), dtype=torch.long)
    return features, {"coordinate": helix + features["ref_pos"], "coordinate_mask": resolved}


def main(manifest: Path, tokens: int, samples: int, chunk: int, threads: int) -> None:
    torch.set_num_threads(threads)
    seed_all(0)
    upstream = Upstream("model_v0.2.0")
    # These can be imported only once Upstream has set the checkout up.
    from protenix.model.loss import ProtenixLoss
    from protenix.utils.permutation.permutation import SymmetricPermutation

    configs = upstream.configs
    configs.model.N_cycle = 1
    configs.diffusion_batch_size, configs.diffusion_chunk_size = samples, chunk
    model = upstream.seeded_model(manifest, 0).train()
    learning = [value for value in model.parameters() if value.requires_grad]
    averages = [value.detach().clone() for value in learning]
    optimiser = torch.optim.Adam(learning, lr=1e-5, betas=(0.9, 0.95), weight_decay=1e-8)
    loss, permuter = ProtenixLoss(configs), SymmetricPermutation(configs)

    # The first step only allocates the optimiser's state, so it is tiny.
    for step, length in enumerate((4, tokens)):
        features, labels = make_target(upstream, length)
        chain_keys = ("entity_mol_id", "mol_id", "mol_atom_index", "pae_rep_atom_mask")
        whole = {**copy.deepcopy(labels), **{key: features[key] for key in chain_keys}}
        start = time.perf_counter()
        result, labels, _ = model(features, whole, labels, "train", step, permuter)
        loss(features, result, labels, "train")[0].backward()
        torch.nn.utils.clip_grad_norm_(learning, 10)
        optimiser.step()
        optimiser.zero_grad(set_to_none=True)
        for average, value in zip(averages, learning, strict=True):
            average.lerp_(value.detach(), 0.001)
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
