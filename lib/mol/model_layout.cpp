#include "mol/model_layout.hpp"

#include <algorithm>

namespace stemloop::mol {

std::vector<std::span<const Residue>> residues_by_chain(const Complex& complex) {
  std::vector<std::span<const Residue>> chains;
  chains.reserve(complex.chains.size());
  for (int chain = 0; chain < std::ssize(complex.chains); ++chain) {
    const auto residues = std::ranges::equal_range(complex.residues, chain, {}, &Residue::chain);
    chains.emplace_back(residues.begin(), residues.end());
  }
  return chains;
}

const Residue& residue_of_atom(const Complex& complex, int atom) {
  return complex.residues[complex.tokens[complex.atoms[atom].token].residue];
}

std::string plain_line(std::string_view text) {
  constexpr size_t kLongest = 1000;  // CIF 1.1 allows lines of 2,048 characters.
  std::string line(text.substr(0, kLongest));
  std::ranges::replace_if(line, [](char symbol) { return symbol < ' ' || symbol > '~'; }, '?');
  return line;
}

std::string describe_method(const Provenance& provenance) {
  std::string method = "model " + provenance.model;
  if (!provenance.language_model.empty()) method += "; language model " + provenance.language_model;
  if (!provenance.settings.empty()) method += "; " + provenance.settings;
  return plain_line(method);
}

}  // namespace stemloop::mol
