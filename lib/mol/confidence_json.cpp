#include "mol/confidence_json.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>
#include <span>

#include "mol/backbone.hpp"

namespace stemloop::mol {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kFormatVersion = 1;

std::string dump(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

// An object with one key to a line. Arrays of numbers, which may have millions of entries, go
// straight to text.
class Writer {
 public:
  Writer() { text_ = "{\n \"format_version\": " + std::to_string(kFormatVersion); }

  void value(const char* key, const Json& value) {
    begin(key);
    text_ += dump(value);
  }

  void number(const char* key, float value, int decimals) {
    begin(key);
    append_number(value, decimals);
  }

  void list(const char* key, std::span<const float> values, int decimals) {
    begin(key);
    append_list(values, decimals);
  }

  void matrix(const char* key, std::span<const float> values, size_t width, int decimals) {
    begin(key);
    text_.reserve(text_.size() + (values.size() * (decimals + 4)));
    text_ += '[';
    for (size_t start = 0; start + width <= values.size(); start += width) {
      if (start > 0) text_ += ',';
      append_list(values.subspan(start, width), decimals);
    }
    text_ += ']';
  }

  std::string finish() { return std::move(text_ += "\n}\n"); }

 private:
  void begin(const char* key) { text_.append(",\n \"").append(key).append("\": "); }

  void append_number(float value, int decimals) {
    if (!std::isfinite(value)) {
      text_ += "null";
      return;
    }
    // As integers, which print several times faster than floats. Trailing zeros are left out.
    constexpr std::array kScales = {1.0, 1e1, 1e2, 1e3, 1e4};
    constexpr double kLargestScaled = 1e18;
    const double scaled = std::min(std::abs(value) * kScales.at(decimals), kLargestScaled);
    auto rest = static_cast<uint64_t>(std::llrint(scaled));
    if (value < 0 && rest > 0) text_ += '-';
    for (; decimals > 0 && rest % 10 == 0; --decimals) rest /= 10;
    std::array<char, 24> digits{};
    char* first = digits.end();
    for (int place = -decimals; place <= 0 || rest > 0; ++place, rest /= 10) {
      if (place == 0 && decimals > 0) *--first = '.';
      *--first = static_cast<char>('0' + (rest % 10));
    }
    text_.append(first, digits.end() - first);
  }

  void append_list(std::span<const float> values, int decimals) {
    text_ += '[';
    for (size_t index = 0; index < values.size(); ++index) {
      if (index > 0) text_ += ',';
      append_number(values[index], decimals);
    }
    text_ += ']';
  }

  std::string text_;
};

int chain_of(const Complex& complex, const Token& token) {
  return complex.residues[token.residue].chain;
}

// [chains, chains]; infinite where the row's chain has no frame to align on, as an ion has none.
std::vector<float> lowest_chain_pair_pae(const Complex& complex, const std::vector<float>& pae) {
  const size_t chains = complex.chains.size();
  const size_t tokens = complex.tokens.size();
  std::vector<float> lowest(chains * chains, std::numeric_limits<float>::infinity());
  for (size_t row = 0; row < tokens; ++row) {
    if (!complex.tokens[row].has_frame) continue;
    const size_t first = chain_of(complex, complex.tokens[row]) * chains;
    for (size_t column = 0; column < tokens; ++column) {
      float& cell = lowest[first + chain_of(complex, complex.tokens[column])];
      cell = std::min(cell, pae[(row * tokens) + column]);
    }
  }
  return lowest;
}

Json describe_breaks(const Complex& complex, const Sample& sample) {
  Json breaks = Json::array();
  for (const BackboneBreak& broken : backbone_breaks(complex, sample.positions)) {
    const Residue& residue = complex.residues[broken.residue];
    breaks.push_back({{"chain", complex.chains[residue.chain].id},
                      {"after_residue", residue.number},
                      {"distance", std::rint(broken.distance * 100.0) / 100}});
  }
  return breaks;
}

}  // namespace

std::string summary_json(const Complex& complex, const Sample& sample, int cycles) {
  constexpr int kDecimals = 4;
  const Summary& summary = sample.summary;
  const size_t chains = complex.chains.size();
  std::vector<std::string> chain_ids;
  chain_ids.reserve(chains);
  for (const Chain& chain : complex.chains) chain_ids.push_back(chain.id);
  // Disorder is defined on protein residues alone, and we do not measure it.
  const bool protein =
      std::ranges::count(complex.chains, seq::Molecule::kProtein, &Chain::molecule) > 0;
  const Json disorder = protein ? Json() : Json(0.0);

  Writer json;
  json.number("ranking_score", summary.ranking_score, kDecimals);
  json.number("plddt", summary.plddt, 2);
  json.number("ptm", summary.ptm, kDecimals);
  json.number("iptm", summary.iptm, kDecimals);
  json.number("gpde", summary.gpde, kDecimals);
  json.value("has_clash", summary.has_clash);
  json.value("fraction_disordered", disorder);
  json.value("disorder", disorder);
  json.value("num_recycles", cycles);
  json.value("backbone_breaks", describe_breaks(complex, sample));
  json.value("chain_ids", chain_ids);
  json.list("chain_plddt", summary.chain_plddt, kDecimals);
  json.list("chain_ptm", summary.chain_ptm, kDecimals);
  json.list("chain_iptm", summary.chain_iptm, kDecimals);
  json.list("chain_gpde", summary.chain_gpde, kDecimals);
  json.matrix("chain_pair_plddt", summary.chain_pair_plddt, chains, kDecimals);
  json.matrix("chain_pair_iptm", summary.chain_pair_iptm, chains, kDecimals);
  json.matrix("chain_pair_iptm_global", summary.chain_pair_iptm_global, chains, kDecimals);
  json.matrix("chain_pair_gpde", summary.chain_pair_gpde, chains, kDecimals);
  json.matrix("chain_pair_pae_min", lowest_chain_pair_pae(complex, sample.pae), chains, 2);
  return json.finish();
}

std::string full_json(const Complex& complex, const Sample& sample,
                      const std::vector<float>& contact_probs) {
  std::vector<std::string> token_chain_ids;
  std::vector<std::string> atom_chain_ids;
  std::vector<int> residue_numbers;
  std::vector<int> chain_indices;
  std::vector<int> atom_tokens;
  std::vector<bool> has_frame;
  for (const Token& token : complex.tokens) {
    atom_tokens.insert(atom_tokens.end(), token.atom_count, static_cast<int>(has_frame.size()));
    chain_indices.push_back(chain_of(complex, token));
    token_chain_ids.push_back(complex.chains[chain_indices.back()].id);
    atom_chain_ids.insert(atom_chain_ids.end(), token.atom_count, token_chain_ids.back());
    residue_numbers.push_back(complex.residues[token.residue].number);
    has_frame.push_back(token.has_frame);
  }
  std::vector<float> percent = sample.atom_plddt;
  for (float& plddt : percent) plddt *= 100;

  const size_t tokens = complex.tokens.size();
  Writer json;
  json.value("atom_chain_ids", atom_chain_ids);
  json.value("atom_to_token_idx", atom_tokens);
  json.list("atom_plddts", percent, 2);
  json.list("atom_plddt", sample.atom_plddt, 4);
  json.value("token_chain_ids", token_chain_ids);
  json.value("token_asym_id", chain_indices);
  json.value("token_res_ids", residue_numbers);
  json.value("token_has_frame", has_frame);
  json.matrix("contact_probs", contact_probs, tokens, 2);
  json.matrix("pae", sample.pae, tokens, 2);
  json.matrix("token_pair_pae", sample.pae, tokens, 2);
  json.matrix("token_pair_pde", sample.pde, tokens, 2);
  return json.finish();
}

}  // namespace stemloop::mol
