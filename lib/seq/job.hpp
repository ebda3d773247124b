// What to predict, whichever file it came from.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace stemloop::seq {

enum class Molecule { kProtein, kRna, kDna, kLigand };  // Ions are ligands.

struct Modification {
  int position = 0;  // From 1.
  std::string component;
};

// A file, or text given in the job itself.
struct AlignmentSource {
  std::string path;  // With `text`, only a name for messages.
  std::string text{};
};

struct Entity {
  Molecule molecule = Molecule::kRna;
  std::string sequence;                 // Polymers: upper case, U in RNA and T in DNA.
  std::vector<std::string> components;  // Ligands: dictionary codes, one per residue.
  std::vector<Modification> modifications;
  std::vector<std::string> chain_ids;  // One per copy.
  std::optional<AlignmentSource> alignment;
  std::optional<AlignmentSource> paired_alignment;  // Proteins only.
  bool declines_alignment = false;  // The job gives an empty one, as opposed to saying nothing.
};

struct AtomAddress {
  std::string chain_id;
  int position = 0;  // From 1.
  std::string atom;
};

struct CovalentBond {
  AtomAddress first, second;
};

struct Job {
  std::string name;
  std::string file;  // For messages.
  std::vector<Entity> entities;
  std::vector<CovalentBond> bonds;
  std::vector<uint64_t> seeds{};                     // modelSeeds
  std::string components_path{}, components_text{};  // The job's own component CIF.
};

// FASTA (one job per record), Protenix JSON or AlphaFold 3 JSON. Throws at the first fault.
std::vector<Job> read_jobs(const std::string& path);

struct BatchEntry {
  Job job;            // Only its name and file are set if there is a fault.
  std::string fault;  // Why the job is unusable, as a complete message; otherwise empty.
};

// The same, but a bad job or record does not cost the others. A bad file still throws.
std::vector<BatchEntry> read_batch(const std::string& path);

}  // namespace stemloop::seq
