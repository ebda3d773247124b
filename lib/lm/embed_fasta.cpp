#include "lm/embed_fasta.hpp"

#include <ATen/Parallel.h>

#include <filesystem>
#include <vector>

#include "core/log.hpp"
#include "core/parallel.hpp"
#include "io/output.hpp"
#include "io/table.hpp"

namespace stemloop::lm {
namespace {

// One chunk's limits: 128 MB of embeddings, and a count for files of short or bad records.
constexpr int64_t kChunkValues = 32 << 20;
constexpr size_t kChunkRecords = 4096;

bool read_chunk(seq::FastaReader& fasta, int64_t width, std::vector<seq::FastaRecord>& records) {
  records.clear();
  seq::FastaRecord record;
  int64_t values = 0;
  while (values < kChunkValues && records.size() < kChunkRecords && fasta.next(record)) {
    values += std::ssize(record.sequence) * width;
    records.push_back(record);
  }
  return !records.empty();
}

}  // namespace

void embed_fasta(seq::FastaReader& fasta, const Embedder& embedder, const std::string& precision,
                 const std::string& folder) {
  const std::filesystem::path root(folder);
  const std::string status_path = root / "embeddings.tsv";
  const weights::LanguageModel& model = embedder.model();
  io::Output status(status_path);
  status.write(io::tsv_row({"name", "status", "file", "length", "language_model", "message"}));

  int64_t written = 0;
  int64_t failed = 0;
  for (std::vector<seq::FastaRecord> records;
       read_chunk(fasta, model.architecture.width, records);) {
    std::vector<std::string> sequences;
    std::vector<std::string> files;
    for (const seq::FastaRecord& record : records) {
      if (!record.fault.empty()) continue;
      sequences.push_back(record.sequence);
      files.push_back(record.file_name + ".emb");
    }
    const std::vector<seq::Embedding> embeddings = embedder.embed(sequences);
    parallel_for(std::ssize(files), at::get_num_threads(), [&](int64_t i) {
      seq::write_embedding(root / files[i], embeddings[i], precision);
    });
    auto file = files.begin();
    for (const seq::FastaRecord& record : records) {
      if (record.fault.empty()) {
        status.write(
            io::tsv_row({record.name, "ok", *file++, cat(record.sequence.size()), model.name, ""}));
        ++written;
      } else {
        log::error(record.fault);
        status.write(io::tsv_row({record.name, "failed", "", "", "", record.fault}));
        ++failed;
      }
    }
    log::note("embeddings written to ", folder, ": ", written);
  }
  status.commit();
  if (failed > 0)
    throw Error(failed, " of ", written + failed, " records failed; see ", status_path);
}

}  // namespace stemloop::lm
