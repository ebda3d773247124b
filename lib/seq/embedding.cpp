#include "seq/embedding.hpp"

#include <span>

#include "core/error.hpp"
#include "core/hash.hpp"
#include "io/safetensors_writer.hpp"

namespace stemloop::seq {
namespace {

constexpr const char* kKind = "embedding";
constexpr int kVersion = 1;
constexpr const char* kTensor = "embedding";
constexpr const char* kRemedy = "; run rna-embed again";

std::string hash_of(const std::string& sequence, std::span<const std::byte> rows) {
  Hasher hasher;
  hasher.add(sequence);
  hasher.add(rows);
  return hasher.hex();
}

}  // namespace

Embedding read_embedding(const std::string& path) {
  const io::Safetensors file(path);
  file.require_format(kKind, kVersion);
  const std::string& sequence = file.value("sequence");
  const io::TensorView& rows = file.tensor(kTensor);
  if (rows.dtype != io::Dtype::kF32 || rows.shape.size() != 2 ||
      rows.shape[0] != std::ssize(sequence) || rows.shape[1] == 0) {
    throw InputError(path, "expected one row of F32 values for each of its ", sequence.size(),
                     " nucleotides", kRemedy);
  }
  if (hash_of(sequence, rows.bytes) != file.value("hash")) {
    throw InputError(path, "is damaged: its contents do not match its hash", kRemedy);
  }
  const std::span<const float> values = rows.as<float>();
  return {sequence,
          file.value("model"),
          file.value("model_hash"),
          rows.shape[1],
          {values.begin(), values.end()}};
}

void write_embedding(const std::string& path, const Embedding& embedding,
                     const std::string& precision) {
  const io::TensorView rows{io::Dtype::kF32,
                            {std::ssize(embedding.sequence), embedding.width},
                            std::as_bytes(std::span(embedding.rows))};
  io::Metadata metadata = io::format_metadata(kKind, kVersion);
  metadata.insert({{"sequence", embedding.sequence},
                   {"model", embedding.model},
                   {"model_hash", embedding.model_hash},
                   {"precision", precision},
                   {"hash", hash_of(embedding.sequence, rows.bytes)}});
  io::write_unsynced_safetensors(path, {{kTensor, rows}}, metadata);
}

}  // namespace stemloop::seq
