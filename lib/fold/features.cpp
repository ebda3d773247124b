#include "fold/features.hpp"

#include <algorithm>
#include <numbers>

#include "core/error.hpp"

namespace stemloop::fold {
namespace {

constexpr int kNameLength = 4;
constexpr int kNameCharacters = 64;

// [1, items]: one value of each item.
template <typename Item, typename Getter>
Tensor column(const std::vector<Item>& items, Getter get) {
  std::vector<int64_t> values;
  values.reserve(items.size());
  for (const Item& item : items) values.push_back(static_cast<int64_t>(std::invoke(get, item)));
  return at::tensor(values).unsqueeze(0);
}

template <typename T>
Tensor copied(const std::vector<T>& values, at::IntArrayRef shape, at::ScalarType dtype) {
  TORCH_CHECK(static_cast<int64_t>(values.size()) == c10::multiply_integers(shape));
  return at::from_blob(const_cast<T*>(values.data()), shape, dtype).clone();
}

std::vector<Tensor*> tensors_of(Features& f) {
  TokenFeatures& t = f.tokens;
  AtomFeatures& a = f.atoms;
  return {&t.type,           &t.profile,     &t.deletion_mean, &t.residue_index, &t.token_index,
          &t.chain,          &t.entity,      &t.copy,          &t.bonds,         &t.centre_atom,
          &t.distogram_atom, &t.frame,       &t.has_frame,     &t.is_standard,   &t.embedding,
          &t.atoms.first,    &t.atoms.count, &a.present,       &a.reference,     &a.has_reference,
          &a.charge,         &a.element,     &a.name,          &a.residue,       &a.token,
          &a.slot,           &a.molecule,    &f.msa_types,     &f.msa_insertions};
}

// A modified residue repeats its row over its tokens.
Tensor token_embeddings(const mol::Complex& complex,
                        const std::vector<const seq::Embedding*>& embeddings, int64_t width) {
  Tensor rows = at::zeros({1, static_cast<int64_t>(complex.tokens.size()), width});
  if (width == 0) return rows;
  auto* out = rows.data_ptr<float>();
  for (const mol::Token& token : complex.tokens) {
    const mol::Residue& residue = complex.residues[token.residue];
    const mol::Chain& chain = complex.chains[residue.chain];
    if (chain.molecule == seq::Molecule::kRna) {
      const auto entity = static_cast<size_t>(chain.entity);
      const seq::Embedding* embedding = entity < embeddings.size() ? embeddings[entity] : nullptr;
      if (embedding == nullptr || embedding->width != width ||
          embedding->rows.size() != chain.sequence.size() * width) {
        throw Error("chain ", chain.id, " needs an embedding of ", chain.sequence.size(),
                    " rows and width ", width, "; run rna-embed with the model's language model");
      }
      std::copy_n(embedding->rows.begin() + (residue.number - 1) * width, width, out);
    }
    out += width;
  }
  return rows;
}

TokenFeatures token_features(const mol::Complex& complex, const mol::TokenAlignment& alignment) {
  using mol::Token;
  const auto& tokens = complex.tokens;
  const auto count = static_cast<int64_t>(tokens.size());
  const auto of_residue = [&](auto field) {
    return column(tokens, [&](const Token& t) { return complex.residues[t.residue].*field; });
  };
  TokenFeatures f;
  f.type = of_residue(&mol::Residue::type);
  f.profile = copied(alignment.profile, {1, count, seq::kResidueTypes}, at::kFloat);
  f.deletion_mean = copied(alignment.deletion_mean, {1, count}, at::kFloat);
  f.residue_index = of_residue(&mol::Residue::number);
  f.token_index = at::arange(count).unsqueeze(0);
  f.chain = of_residue(&mol::Residue::chain);
  f.entity = column(complex.chains, &mol::Chain::entity).gather(1, f.chain);
  f.copy = column(complex.chains, &mol::Chain::copy).gather(1, f.chain);
  f.bonds = at::zeros({1, count, count}, at::kBool);
  auto bonds = f.bonds.accessor<bool, 3>();
  for (const auto& [i, j] : complex.token_bonds) bonds[0][i][j] = bonds[0][j][i] = true;
  f.centre_atom = column(tokens, &Token::centre_atom);
  f.distogram_atom = column(tokens, &Token::distogram_atom);
  const auto corner = [&](int i) {
    return column(tokens, [i](const Token& t) { return t.frame[i]; });
  };
  f.frame = at::stack({corner(0), corner(1), corner(2)}, -1);
  f.has_frame = column(tokens, &Token::has_frame).to(at::kBool);
  f.is_standard = of_residue(&mol::Residue::standard).to(at::kBool);
  f.atoms = {column(tokens, &Token::first_atom), column(tokens, &Token::atom_count),
             std::ranges::max(tokens, {}, &Token::atom_count).atom_count};
  return f;
}

// Each residue's conformer is shifted and then rotated, at inference too.
Tensor moved_conformers(const mol::Complex& complex, const Tensor& residue, const Draws& draws) {
  std::vector<float> flat;
  for (const mol::Atom& atom : complex.atoms) {
    flat.insert(flat.end(), atom.reference.begin(), atom.reference.end());
  }
  const auto residues = static_cast<int64_t>(complex.residues.size());
  const Tensor rotation = draws.rotations("ref_rotation", kNoStep, 1, residues)[0];
  const Tensor shifted =
      at::tensor(flat).view({-1, 3}) + draws.reference_shifts(residues).index_select(0, residue[0]);
  return (rotation.index_select(0, residue[0]) * shifted.unsqueeze(1)).sum(-1).unsqueeze(0);
}

AtomFeatures atom_features(const mol::Complex& complex, const Draws& draws) {
  using mol::Atom;
  const auto& atoms = complex.atoms;
  std::vector<Tensor> letters;
  letters.reserve(kNameLength);
  for (size_t i = 0; i < kNameLength; ++i) {
    letters.push_back(
        column(atoms, [i](const Atom& a) { return i < a.name.size() ? a.name[i] - ' ' : 0; }));
  }
  const Tensor token = column(atoms, &Atom::token);
  const Tensor residue = column(complex.tokens, &mol::Token::residue).gather(1, token);
  const Tensor chain = column(complex.residues, &mol::Residue::chain).gather(1, residue);
  return {
      .present = pad_to_windows(at::ones_like(token, at::kBool)),
      .reference = pad_to_windows(moved_conformers(complex, residue, draws)),
      .has_reference = pad_to_windows(column(atoms, &Atom::has_reference).to(at::kFloat)),
      .charge = pad_to_windows(column(atoms, &Atom::charge).to(at::kFloat)),
      .element = pad_to_windows((column(atoms, &Atom::element) - 1).clamp_min(0)),
      .name = pad_to_windows(at::stack(letters, -1).clamp(0, kNameCharacters - 1)),
      .residue = pad_to_windows(residue),
      .token = pad_to_windows(token),
      .slot = pad_to_windows(column(atoms, &Atom::slot)),
      .molecule = pad_to_windows(column(complex.chains, &mol::Chain::molecule).gather(1, chain)),
  };
}

Tensor pad_to(const Tensor& x, int64_t length, int64_t axis = 1) {
  if (x.size(axis) == length) return x;
  std::vector<int64_t> shape = x.sizes().vec();
  shape[axis] = length - x.size(axis);
  return at::cat({x, x.new_zeros(shape)}, axis);
}

}  // namespace

Features Features::to(at::Device device) const {
  Features moved = *this;
  for (Tensor* tensor : tensors_of(moved))
    *tensor = tensor->to(device, tensor->scalar_type(), true);
  return moved;
}

Features featurize(const mol::Complex& complex, const mol::TokenAlignment& alignment,
                   const std::vector<const seq::Embedding*>& embeddings, int64_t embedding_width,
                   const Draws& draws) {
  const std::vector<int64_t> msa_shape{1, alignment.depth, std::ssize(complex.tokens)};
  Features features{token_features(complex, alignment), atom_features(complex, draws),
                    copied(alignment.types, msa_shape, at::kByte),
                    copied(alignment.insertions, msa_shape, at::kUInt16).to(at::kInt)};
  features.tokens.embedding = token_embeddings(complex, embeddings, embedding_width);
  return features;
}

Features make_batch(std::vector<Features> targets) {
  Features batch;
  const std::vector<Tensor*> fields = tensors_of(batch);
  std::vector<std::vector<Tensor>> parts(fields.size());
  for (Features& target : targets) {
    TORCH_CHECK(target.msa_types.sizes() == targets[0].msa_types.sizes());
    const std::vector<Tensor*> own = tensors_of(target);
    for (size_t i = 0; i < own.size(); ++i) parts[i].push_back(*own[i]);
    batch.tokens.atoms.longest = std::max(batch.tokens.atoms.longest, target.tokens.atoms.longest);
  }
  for (size_t i = 0; i < fields.size(); ++i) *fields[i] = pad_and_join(parts[i]);
  return batch;
}

Tensor pad_and_join(const std::vector<Tensor>& parts, int64_t axis) {
  int64_t longest = 0;
  for (const Tensor& part : parts) longest = std::max(longest, part.size(axis));
  std::vector<Tensor> padded;
  padded.reserve(parts.size());
  for (const Tensor& part : parts) padded.push_back(pad_to(part, longest, axis));
  return at::cat(padded);
}

Tensor pad_to_windows(const Tensor& per_atom) {
  const int64_t windows = (per_atom.size(1) + ops::kWindowQueries - 1) / ops::kWindowQueries;
  return pad_to(per_atom, windows * ops::kWindowQueries);
}

Tensor is_molecule(const AtomFeatures& atoms, seq::Molecule molecule) {
  return (atoms.molecule == static_cast<int>(molecule)) & atoms.present;
}

Tensor deletion_features(const Tensor& insertions) {
  const Tensor count = insertions.to(at::kFloat);
  return at::stack({count.clamp_max(1), at::atan(count / 3) * (2 / std::numbers::pi)}, -1);
}

Tensor encode_classes(const Tensor& index, int64_t classes, at::ScalarType dtype) {
  return (index.unsqueeze(-1) == at::arange(classes, index.options())).to(dtype);
}

}  // namespace stemloop::fold
