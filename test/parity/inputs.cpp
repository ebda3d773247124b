#include "inputs.hpp"

#include <deque>

#include "core/error.hpp"
#include "mol/dictionary.hpp"
#include "replay.hpp"
#include "seq/alignment_reader.hpp"

namespace stemloop::parity {
namespace {

seq::Job read_job(const std::string& input) {
  seq::Job job{.name = "parity", .file = input};
  if (input.ends_with(".a3m")) {
    const seq::AlignmentSource source{.path = input};
    job.entities.push_back(
        {.sequence = seq::read_alignment(source).query, .chain_ids = {"A"}, .alignment = source});
    return job;
  }
  const std::vector<seq::Job> jobs = seq::read_jobs(input);
  if (input.ends_with(".json")) return jobs.front();
  for (const seq::Job& record : jobs) {
    job.entities.push_back(record.entities.front());
    job.entities.back().chain_ids = {cat("C", job.entities.size())};
  }
  return job;
}

Tensor mask_of(const Tensor& indices, int64_t size) {
  return at::zeros({size}).index_fill(0, indices, 1);
}

Tensor bond_pairs(const mol::Complex& complex) {
  std::vector<mol::IndexPair> pairs;
  for (const auto& [i, j] : complex.ligand_polymer_bonds)
    pairs.insert(pairs.end(), {{i, j}, {j, i}});
  std::ranges::sort(pairs);
  return at::from_blob(pairs.data(), {std::ssize(pairs), 2}, at::kInt).clone();
}

}  // namespace

Target read_target(const std::string& input, const std::vector<std::string>& component_files,
                   int generation, const nn::NamedTensors& fixture) {
  const seq::Job job = read_job(input);
  Target target{mol::build_complex(job, mol::Dictionary(component_files), generation), {}};
  const Tensor moved = fixture_tensor(fixture, "feature.ref_pos").to(at::kFloat);
  if (moved.size(0) != std::ssize(target.complex.atoms)) {
    throw InputError(input, "has ", target.complex.atoms.size(), " atoms, and the fixture ",
                     moved.size(0));
  }
  // The last bit of upstream's conformers decides between equally near atoms in a ligand's frame.
  mol::choose_frames(target.complex, {static_cast<const mol::Point*>(moved.const_data_ptr()),
                                      target.complex.atoms.size()});
  std::deque<seq::Alignment> alignments;
  std::vector<const seq::Alignment*> by_entity;
  for (const seq::Entity& entity : job.entities) {
    by_entity.push_back(nullptr);
    // Generation-1 fixtures are made with RNA alignments only.
    if (!entity.alignment || (generation == 1 && entity.molecule != seq::Molecule::kRna)) continue;
    by_entity.back() = &alignments.emplace_back(seq::read_alignment(
        *entity.alignment,
        {.molecule = entity.molecule, .query = entity.sequence, .thymine_is_unknown = true}));
  }
  target.features =
      fold::featurize(target.complex, mol::align_tokens(target.complex, by_entity, generation), {},
                      0, ReplayedDraws(fixture));
  return target;
}

void adopt_stored_ion_columns(Target& target, const nn::NamedTensors& fixture, Report& report) {
  const mol::Complex& complex = target.complex;
  fold::Features& f = target.features;
  const auto stored = [&](const char* name) {
    return fixture_tensor(fixture, cat("feature.", name));
  };
  if (stored("msa").sizes() != f.msa_types[0].sizes()) return;
  // Upstream's builder skips ions, which shifts the columns of everything from the first one on.
  const auto is_ion = [&](const mol::Token& token) {
    const mol::Residue& residue = complex.residues[token.residue];
    return complex.chains[residue.chain].molecule == seq::Molecule::kLigand &&
           residue.atom_count == 1;
  };
  const int64_t first = std::ranges::find_if(complex.tokens, is_ion) - complex.tokens.begin();
  if (at::equal(stored("msa").slice(1, first), f.msa_types[0].slice(1, first).to(at::kLong)))
    return;
  const Tensor insertions = (3 * at::tan(stored("deletion_value") * (M_PI / 2))).round();
  f.msa_types[0].slice(1, first).copy_(stored("msa").slice(1, first));
  f.msa_insertions[0].slice(1, first).copy_(insertions.slice(1, first));
  f.tokens.profile[0].slice(0, first).copy_(stored("profile").slice(0, first));
  f.tokens.deletion_mean[0].slice(0, first).copy_(stored("deletion_mean").slice(0, first));
  report.note(cat("alignment columns from token ", first,
                  " on are the fixture's own: they hold upstream's bug with ions"));
}

nn::NamedTensors named_features(const Target& target) {
  const fold::TokenFeatures& t = target.features.tokens;
  const fold::AtomFeatures& a = target.features.atoms;
  const auto count = std::ssize(target.complex.atoms);
  const auto real = [&](const Tensor& x) { return x[0].slice(0, 0, count); };
  const auto is = [&](seq::Molecule molecule) { return real(fold::is_molecule(a, molecule)); };
  const Tensor deletions = fold::deletion_features(target.features.msa_insertions);
  const Tensor standard = t.is_standard[0].index_select(0, real(a.token));
  return {
      {"feature.asym_id", t.chain},
      {"feature.atom_to_tokatom_idx", real(a.slot)},
      {"feature.atom_to_token_idx", real(a.token)},
      {"feature.bond_pairs", bond_pairs(target.complex)},
      {"feature.deletion_mean", t.deletion_mean},
      {"feature.deletion_value", deletions.select(-1, 1)},
      {"feature.distogram_rep_atom_mask", mask_of(t.distogram_atom[0], count)},
      {"feature.entity_id", t.entity},
      {"feature.frame_atom_index", t.frame},
      {"feature.has_deletion", deletions.select(-1, 0)},
      {"feature.has_frame", t.has_frame},
      {"feature.is_dna", is(seq::Molecule::kDna)},
      {"feature.is_ligand", is(seq::Molecule::kLigand)},
      {"feature.is_protein", is(seq::Molecule::kProtein)},
      {"feature.is_rna", is(seq::Molecule::kRna)},
      {"feature.modified_res_mask", ~standard & ~is(seq::Molecule::kLigand)},
      {"feature.msa", target.features.msa_types},
      {"feature.pae_rep_atom_mask", mask_of(t.centre_atom[0], count)},
      {"feature.plddt_m_rep_atom_mask", mask_of(t.centre_atom[0], count) * standard},
      {"feature.profile", t.profile},
      {"feature.ref_atom_name_chars", fold::encode_classes(real(a.name), 64)},
      {"feature.ref_charge", real(a.charge)},
      {"feature.ref_element", fold::encode_classes(real(a.element), 128)},
      {"feature.ref_mask", real(a.has_reference)},
      {"feature.ref_pos", real(a.reference)},
      {"feature.ref_space_uid", real(a.residue)},
      {"feature.residue_index", t.residue_index},
      {"feature.restype", fold::encode_classes(t.type, seq::kResidueTypes)},
      {"feature.sym_id", t.copy},
      {"feature.token_bonds", t.bonds},
      {"feature.token_index", t.token_index},
  };
}

}  // namespace stemloop::parity
