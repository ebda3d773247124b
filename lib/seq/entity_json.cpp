#include <algorithm>
#include <filesystem>

#include "core/log.hpp"
#include "core/text.hpp"
#include "seq/job_json.hpp"
#include "seq/sequence.hpp"

namespace stemloop::seq {
namespace {

constexpr std::string_view kCodePrefix = "CCD_";
constexpr std::string_view kLigandRemedy =
    "give the ligand's code in the chemical dictionary (\"ligand\": \"CCD_ATP\", or \"ccdCodes\"), "
    "or define it in a component CIF file, pass that with --components and give its code";

bool is_alphanumeric(char symbol) { return is_letter(symbol) || (symbol >= '0' && symbol <= '9'); }

std::string component_code(std::string_view text, const JsonValue& source) {
  text = trim(text);
  if (text.starts_with(kCodePrefix)) text.remove_prefix(kCodePrefix.size());
  const auto allowed = [](char symbol) {
    return is_alphanumeric(symbol) || symbol == '-' || symbol == '_';
  };
  if (text.empty() || !std::ranges::all_of(text, allowed)) {
    source.fail('"', text, "\" is not a component code such as MG, ATP or PSU");
  }
  return upper_case(text);
}

std::string component_code(const JsonValue& value) { return component_code(value.text(), value); }

std::vector<std::string> parse_chain_ids(const JsonValue& body) {
  const std::optional<JsonValue> count = body.find("count");
  const size_t copies = count ? count->whole_number(1, kMaxChains) : 1;
  const std::optional<JsonValue> named = body.find("id");
  if (!named) return std::vector<std::string>(copies);

  std::vector<std::string> ids;
  for (const JsonValue& id : named->is_list() ? named->items() : std::vector{*named}) {
    if (id.text().empty() || !std::ranges::all_of(id.text(), is_alphanumeric)) {
      id.fail("a chain id is made of letters and digits; found \"", id.text(), '"');
    }
    ids.push_back(id.text());
  }
  if (ids.empty()) named->fail("the list is empty; give one id for each copy");
  if (count && ids.size() != copies) named->fail(ids.size(), " ids, but \"count\" is ", copies);
  return ids;
}

void parse_modifications(const JsonValue& body, Entity& entity) {
  const bool protein = entity.molecule == Molecule::kProtein;
  const std::string type_key = protein ? "ptmType" : "modificationType";
  const std::string position_key = protein ? "ptmPosition" : "basePosition";
  for (const JsonValue& item : body.items_of("modifications")) {
    item.allow_only({type_key, position_key});
    const auto position =
        static_cast<int>(item.at(position_key).whole_number(1, entity.sequence.size()));
    if (std::ranges::count(entity.modifications, position, &Modification::position) > 0) {
      item.fail("position ", position, " is modified twice");
    }
    entity.modifications.push_back({position, component_code(item.at(type_key))});
  }
}

// `key` holds the alignment itself, and `key` + "Path" names its file.
std::optional<AlignmentSource> parse_alignment(const JsonValue& body, const std::string& key,
                                               const std::string& job_file) {
  const std::optional<JsonValue> text = body.find(key);
  const std::optional<JsonValue> path = body.find(key + "Path");
  const bool has_text = text && !text->text().empty();
  const bool has_path = path && !path->text().empty();
  if (has_text && has_path) body.fail("give either \"", key, "\" or \"", key, "Path\", not both");
  if (has_text) return AlignmentSource{text->place(), text->text()};
  if (has_path) return AlignmentSource{resolve_path(*path, job_file)};
  return std::nullopt;
}

// Protenix's older form: a folder with two files of fixed names.
void parse_alignment_folder(const JsonValue& msa, const std::string& job_file, Entity& entity) {
  // pairing_db says how to read species from row names, which only pairing needs.
  msa.allow_only({"precomputed_msa_dir", "pairing_db"});
  if (entity.alignment || entity.paired_alignment) {
    msa.fail(R"(give either "msa" or "unpairedMsa..." and "pairedMsa...", not both)");
  }
  const std::filesystem::path folder = resolve_path(msa.at("precomputed_msa_dir"), job_file);
  const auto if_present = [&](const char* name) -> std::optional<AlignmentSource> {
    if (!std::filesystem::exists(folder / name)) return std::nullopt;
    return AlignmentSource{folder / name};
  };
  entity.alignment = if_present("non_pairing.a3m");
  entity.paired_alignment = if_present("pairing.a3m");
  if (!entity.alignment && !entity.paired_alignment) {
    msa.fail(folder.string(), " has neither non_pairing.a3m nor pairing.a3m");
  }
}

std::optional<JsonValue> find_filled(const JsonValue& body, const std::string& key) {
  std::optional<JsonValue> value = body.find(key);
  return value && !value->is_empty() ? value : std::nullopt;
}

void check_protein_requests(const JsonValue& body) {
  for (const char* key : {"templates", "templatesPath"}) {
    if (const auto templates = find_filled(body, key)) {
      templates->fail("templates are not supported; remove them to predict without");
    }
  }
  if (const auto glycans = find_filled(body, "glycans")) {
    glycans->fail("give each glycan as a ligand of several components (\"CCD_NAG_NAG\") ",
                  "with its covalent bonds");
  }
  for (const char* key : {"useStructureTemplate", "maxTemplateDate"}) {
    if (const auto search = find_filled(body, key)) {
      log::warn(search->place(), ": there is no template search; predicting without templates");
    }
  }
}

void parse_polymer(const JsonValue& body, const std::string& job_file, Entity& entity) {
  std::vector<std::string> keys{"sequence", "count", "id", "modifications", "description"};
  if (entity.molecule != Molecule::kDna)
    keys.insert(keys.end(), {"unpairedMsa", "unpairedMsaPath"});
  if (entity.molecule == Molecule::kProtein) {
    keys.insert(keys.end(), {"pairedMsa", "pairedMsaPath", "msa", "templates", "templatesPath",
                             "glycans", "useStructureTemplate", "maxTemplateDate"});
  }
  body.allow_only(keys);
  check_protein_requests(body);
  const JsonValue sequence = body.at("sequence");
  entity.sequence = normalise_sequence(entity.molecule, sequence.text(), sequence.place());
  parse_modifications(body, entity);
  entity.alignment = parse_alignment(body, "unpairedMsa", job_file);
  entity.paired_alignment = parse_alignment(body, "pairedMsa", job_file);
  if (const auto msa = find_filled(body, "msa")) parse_alignment_folder(*msa, job_file, entity);
  entity.declines_alignment = !entity.alignment && body.find("unpairedMsa");
}

// "CCD_NAG_BMA". Protenix reads anything else as a structure file or as SMILES.
std::vector<std::string> parse_joined_codes(const JsonValue& ligand) {
  std::string_view text = trim(ligand.text());
  if (text.starts_with("FILE_")) ligand.fail("ligand files are not supported; ", kLigandRemedy);
  if (!text.starts_with(kCodePrefix)) {
    ligand.fail("without \"CCD_\" this is SMILES, which is not supported; ", kLigandRemedy);
  }
  text.remove_prefix(kCodePrefix.size());
  std::vector<std::string> codes;
  for (size_t start = 0; start <= text.size();) {
    const size_t end = std::min(text.find('_', start), text.size());
    codes.push_back(component_code(text.substr(start, end - start), ligand));
    start = end + 1;
  }
  return codes;
}

std::vector<std::string> parse_ligand(const JsonValue& body) {
  body.allow_only({"ligand", "ccdCodes", "smiles", "count", "id", "description"});
  if (const auto smiles = find_filled(body, "smiles")) {
    smiles->fail("SMILES is not supported; ", kLigandRemedy);
  }
  const JsonValue named = body.at("ccdCodes", "ligand");
  if (body.find("ligand")) return parse_joined_codes(named);
  std::vector<std::string> codes;
  for (const JsonValue& code : named.items()) codes.push_back(component_code(code));
  if (codes.empty()) named.fail("the list is empty");
  return codes;
}

}  // namespace

Entity parse_entity(const JsonValue& item, const std::string& job_file) {
  item.allow_only(
      {"rna", "rnaSequence", "dna", "dnaSequence", "protein", "proteinChain", "ligand", "ion"});
  const std::vector<std::string> kinds = item.keys();
  if (kinds.size() != 1) item.fail("expected one molecule in each item, found ", kinds.size());
  const std::string& kind = kinds.front();
  const JsonValue body = item.at(kind);

  Entity entity;
  entity.molecule = Molecule::kLigand;
  if (kind.starts_with("rna")) entity.molecule = Molecule::kRna;
  if (kind.starts_with("dna")) entity.molecule = Molecule::kDna;
  if (kind.starts_with("protein")) entity.molecule = Molecule::kProtein;
  if (kind == "ion") {
    body.allow_only({"ion", "count", "id", "description"});
    entity.components = {component_code(body.at("ion"))};
  } else if (kind == "ligand") {
    entity.components = parse_ligand(body);
  } else {
    parse_polymer(body, job_file, entity);
  }
  entity.chain_ids = parse_chain_ids(body);
  return entity;
}

}  // namespace stemloop::seq
