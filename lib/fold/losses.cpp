#include "fold/losses.hpp"

#include "fold/conditioning.hpp"
#include "fold/geometry.hpp"
#include "fold/scores.hpp"

namespace stemloop::fold::losses {
namespace {

using seq::Molecule;

constexpr double kFirstDistanceEdge = 2.3125, kLastDistanceEdge = 21.6875;  // Angstroms.

// The supplement prints a sum in the denominator; this is the weighting of EDM.
Tensor noise_weight(const Tensor& sigma) {
  return (sigma.square() + kSigmaData * kSigmaData) / (sigma * kSigmaData).square();
}

Tensor is_nucleotide(const AtomFeatures& atoms) {
  return is_molecule(atoms, Molecule::kRna) | is_molecule(atoms, Molecule::kDna);
}

// lDDT's inclusion radius in angstroms; 0 for an unresolved atom.
Tensor lddt_radius(const Features& features, const Labels& labels) {
  return (15.0 + 15.0 * is_nucleotide(features.atoms)) * labels.resolved;
}

// [batch, m, 3] from one structure, [batch, atoms, 3] or [batch, 1, atoms, 3].
Tensor points(const Tensor& x, const Tensor& atoms) {
  return ops::take_rows(x.dim() == 3 ? x.unsqueeze(1) : x, atoms).squeeze(1);
}

Tensor pair_distances(const Tensor& x, const Tensor& atoms) {
  const Tensor chosen = points(x, atoms);
  return distances(chosen, chosen);
}

Tensor both_resolved(const Labels& labels, const Tensor& atoms) {
  const Tensor known = labels.resolved.gather(1, atoms);
  return known.unsqueeze(-1) & known.unsqueeze(-2);
}

Tensor cross_entropy(const Tensor& logits, const Tensor& classes, const Tensor& mask) {
  const Tensor errors = -at::log_softmax(logits, -1).gather(-1, classes.unsqueeze(-1)).squeeze(-1);
  return (errors * mask).flatten(1).sum(1) / mask.flatten(1).sum(1).clamp_min(1);
}

// Equal bins over (0, range], the outer ones open.
Tensor bin_of(const Tensor& values, double range, int64_t bins) {
  const Tensor edges = at::linspace(0, range, bins + 1, values.options());
  return at::bucketize(values.contiguous(), edges.slice(0, 1, bins));
}

Tensor unit(const Tensor& v) { return v / at::linalg_vector_norm(v, 2, -1, true).clamp_min(1e-8); }

// AF3 Algorithm 29: every token's centre in every token's frame, [batch, frames, tokens, 3].
Tensor in_frames(const Tensor& x, const TokenFeatures& tokens) {
  const auto corners =
      points(x, tokens.frame.clamp_min(0).flatten(1)).unflatten(1, {-1, 3}).unbind(2);
  const Tensor first = unit(corners[0] - corners[1]);
  const Tensor second = unit(corners[2] - corners[1]);
  const Tensor e1 = unit(first + second);
  const Tensor e2 = unit(second - first);
  const Tensor offsets = points(x, tokens.centre_atom).unsqueeze(1) - corners[1].unsqueeze(2);
  return at::matmul(offsets, at::stack({e1, e2, at::linalg_cross(e1, e2)}, -1));
}

}  // namespace

Tensor mse(const Tensor& x, const Tensor& sigma, const Features& features, const Labels& labels) {
  const Tensor weight = (1.0 + 5.0 * is_nucleotide(features.atoms) +
                         10.0 * is_molecule(features.atoms, Molecule::kLigand)) *
                        labels.resolved;
  const Tensor truth = superpose(labels.positions.unsqueeze(1), x, weight);
  const Tensor error = ((x - truth).square().sum(-1) * weight.unsqueeze(1)).sum(-1);
  return (error * noise_weight(sigma)).mean(1) / (3 * labels.resolved.sum(1).clamp_min(1));
}

Tensor bond(const Tensor& x, const Tensor& sigma, const Labels& labels) {
  const auto ends = labels.bonds.unbind(-1);
  const auto lengths = [&](const Tensor& from) {
    return at::linalg_vector_norm(ops::take_rows(from, ends[0]) - ops::take_rows(from, ends[1]), 2,
                                  -1);
  };
  const Tensor counted = (ends[0] != ends[1]) & labels.resolved.gather(1, ends[0]) &
                         labels.resolved.gather(1, ends[1]);
  const Tensor error = (lengths(x) - lengths(labels.positions.unsqueeze(1))).square();
  return ((error * counted.unsqueeze(1)).sum(-1) * noise_weight(sigma)).mean(1) /
         counted.sum(1).clamp_min(1);
}

Tensor smooth_lddt(const Tensor& x, const Features& features, const Labels& labels) {
  return 1 - ops::smooth_lddt(x, labels.positions, lddt_radius(features, labels)).mean(1);
}

Tensor distogram(const Tensor& logits, const Features& features, const Labels& labels) {
  const Tensor& atoms = features.tokens.distogram_atom;
  const Tensor edges = at::linspace(kFirstDistanceEdge, kLastDistanceEdge, logits.size(-1) - 1,
                                    labels.positions.options());
  return cross_entropy(logits, at::bucketize(pair_distances(labels.positions, atoms), edges),
                       both_resolved(labels, atoms));
}

Tensor plddt(const Tensor& logits, const Tensor& x, const Features& features,
             const Labels& labels) {
  const Tensor& centres = features.tokens.centre_atom;
  const Tensor expected = distances(labels.positions, points(labels.positions, centres));
  const Tensor error = (distances(x.squeeze(1), points(x, centres)) - expected).abs();
  // Unlike in smooth lDDT, the radius is the column atom's.
  const Tensor radius =
      lddt_radius(features, labels).gather(1, centres) * features.tokens.is_standard;
  const Tensor own_index = at::arange(x.size(2), centres.options()).unsqueeze(-1);
  const Tensor counted = (expected < radius.unsqueeze(1)) & (own_index != centres.unsqueeze(1));
  Tensor kept = at::zeros_like(error);
  for (const double threshold : {0.5, 1.0, 2.0, 4.0}) kept += (error < threshold) & counted;
  const Tensor lddt = kept.sum(-1) / 4 / (counted.sum(-1) + 1e-6);
  return cross_entropy(logits, bin_of(lddt, 1, logits.size(-1)), labels.resolved);
}

Tensor pde(const Tensor& logits, const Tensor& x, const Features& features, const Labels& labels) {
  const Tensor& atoms = features.tokens.distogram_atom;
  const Tensor error = (pair_distances(x, atoms) - pair_distances(labels.positions, atoms)).abs();
  return cross_entropy(logits, bin_of(error, kLargestError, logits.size(-1)),
                       both_resolved(labels, atoms));
}

Tensor pae(const Tensor& logits, const Tensor& x, const Features& features, const Labels& labels) {
  const TokenFeatures& tokens = features.tokens;
  const Tensor error =
      at::linalg_vector_norm(in_frames(x, tokens) - in_frames(labels.positions, tokens), 2, -1);
  const Tensor corners_known =
      labels.resolved.gather(1, tokens.frame.clamp_min(0).flatten(1)).unflatten(1, {-1, 3}).all(-1);
  const Tensor mask = (tokens.has_frame & corners_known).unsqueeze(-1) &
                      labels.resolved.gather(1, tokens.centre_atom).unsqueeze(-2);
  return cross_entropy(logits, bin_of(error, kLargestError, logits.size(-1)), mask);
}

Tensor resolved(const Tensor& logits, const Features& features, const Labels& labels) {
  return cross_entropy(logits, labels.resolved.to(at::kLong), features.atoms.present);
}

}  // namespace stemloop::fold::losses
