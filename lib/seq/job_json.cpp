#include "seq/job_json.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

namespace stemloop::seq {
namespace {

// A, ..., Z, AA, AB, ... for 1, 2, ...
std::string letter_id(int number) {
  std::string id;
  for (; number > 0; number = (number - 1) / 26) {
    id.insert(id.begin(), static_cast<char>('A' + (number - 1) % 26));
  }
  return id;
}

std::vector<Entity> parse_entities(const JsonValue& sequences, const std::string& job_file) {
  std::vector<Entity> entities;
  std::set<std::string> used;
  size_t chains = 0;
  for (const JsonValue& item : sequences.items()) {
    entities.push_back(parse_entity(item, job_file));
    chains += entities.back().chain_ids.size();
    if (chains > kMaxChains)
      item.fail("the job has more than the limit of ", kMaxChains, " chains");
    for (const std::string& id : entities.back().chain_ids) {
      if (!id.empty() && !used.insert(id).second) item.fail("chain id ", id, " is used twice");
    }
  }
  if (entities.empty()) sequences.fail("the list is empty");

  int number = 0;
  for (Entity& entity : entities) {
    for (std::string& id : entity.chain_ids) {
      while (id.empty()) {
        if (std::string next = letter_id(++number); !used.contains(next)) id = std::move(next);
      }
    }
  }
  return entities;
}

AtomAddress atom_in(const Entity& entity, const JsonValue& position, const JsonValue& atom) {
  const size_t length = std::max(entity.sequence.size(), entity.components.size());
  return {"", static_cast<int>(position.whole_number(1, length)), atom.text()};
}

// One end of a Protenix bond, in the chosen copy or in each copy of its entity.
std::vector<AtomAddress> protenix_ends(const JsonValue& bond, const Job& job,
                                       const std::string& digit, const std::string& side) {
  const auto field = [&](const std::string& key) { return bond.at(key + digit, side + key); };
  const Entity& entity = job.entities[field("entity").whole_number(1, job.entities.size()) - 1];
  std::vector<std::string> ids = entity.chain_ids;
  if (const auto copy = bond.find("copy" + digit, side + "copy")) {
    ids = {entity.chain_ids[copy->whole_number(1, ids.size()) - 1]};
  }
  std::vector<AtomAddress> ends(ids.size(), atom_in(entity, field("position"), field("atom")));
  for (size_t i = 0; i < ids.size(); ++i) ends[i].chain_id = ids[i];
  return ends;
}

void add_protenix_bond(const JsonValue& bond, Job& job) {
  std::vector<std::string> keys;
  for (const std::string key : {"entity", "copy", "position", "atom"}) {
    keys.insert(keys.end(), {key + "1", key + "2", "left_" + key, "right_" + key});
  }
  bond.allow_only(keys);
  const std::vector<AtomAddress> first = protenix_ends(bond, job, "1", "left_");
  const std::vector<AtomAddress> second = protenix_ends(bond, job, "2", "right_");
  if (first.size() != second.size()) {
    bond.fail("cannot join ", first.size(), " copies to ", second.size(),
              R"(; choose them with "copy1" and "copy2")");
  }
  for (size_t i = 0; i < first.size(); ++i) job.bonds.push_back({first[i], second[i]});
}

AtomAddress alphafold_end(const JsonValue& end, const Job& job) {
  const std::vector<JsonValue> parts = end.items();
  if (parts.size() != 3) end.fail("expected [chain id, residue number, atom name]");
  const std::string& id = parts[0].text();
  for (const Entity& entity : job.entities) {
    if (std::ranges::count(entity.chain_ids, id) == 0) continue;
    AtomAddress address = atom_in(entity, parts[1], parts[2]);
    address.chain_id = id;
    return address;
  }
  parts[0].fail("the job has no chain ", id);
}

void parse_bonds(const JsonValue& value, Job& job) {
  for (const JsonValue& bond : value.items_of("covalent_bonds")) add_protenix_bond(bond, job);
  for (const JsonValue& bond : value.items_of("bondedAtomPairs")) {
    const std::vector<JsonValue> ends = bond.items();
    if (ends.size() != 2) bond.fail("expected two atoms, found ", ends.size());
    job.bonds.push_back({alphafold_end(ends[0], job), alphafold_end(ends[1], job)});
  }
}

void check_dialect(const JsonValue& value) {
  const std::optional<JsonValue> dialect = value.find("dialect");
  if (dialect && dialect->text() != "alphafold3" && dialect->text() != "alphafoldserver") {
    dialect->fail(R"(expected "alphafold3" or "alphafoldserver", found ")", dialect->text(), '"');
  }
  constexpr int kNewestVersion = 4;
  const std::optional<JsonValue> version = value.find("version");
  if (version && version->whole_number(1, UINT32_MAX) > kNewestVersion) {
    version->fail("versions up to ", kNewestVersion, " are supported");
  }
}

}  // namespace

std::string resolve_path(const JsonValue& path, const std::string& job_file) {
  return std::filesystem::path(job_file).parent_path() / path.text();
}

void parse_job(const JsonValue& value, Job& job) {
  value.allow_only({"name", "sequences", "covalent_bonds", "bondedAtomPairs", "modelSeeds",
                    "userCCD", "userCCDPath", "dialect", "version", "constraint", "assembly_id"});
  check_dialect(value);
  if (const auto constraint = value.find("constraint"); constraint && !constraint->is_empty()) {
    constraint->fail("constraints are not supported; remove them to predict without");
  }
  job.entities = parse_entities(value.at("sequences"), job.file);
  parse_bonds(value, job);
  for (const JsonValue& item : value.items_of("modelSeeds")) {
    const uint64_t seed = item.whole_number(0, UINT64_MAX);
    if (std::ranges::count(job.seeds, seed) > 0) item.fail("seed ", seed, " is listed twice");
    job.seeds.push_back(seed);
  }
  if (const auto text = value.find("userCCD")) job.components_text = text->text();
  if (const auto path = value.find("userCCDPath"); path && !path->text().empty()) {
    if (!job.components_text.empty()) path->fail("give either this or \"userCCD\", not both");
    job.components_path = resolve_path(*path, job.file);
  }
}

}  // namespace stemloop::seq
