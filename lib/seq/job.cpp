#include "seq/job.hpp"

#include <utility>

#include "seq/fasta.hpp"
#include "seq/job_json.hpp"

namespace stemloop::seq {
namespace {

std::vector<BatchEntry> read_fasta_batch(Lines lines) {
  const std::string file = lines.name();
  FastaReader reader(std::move(lines));
  std::vector<BatchEntry> batch;
  for (FastaRecord record; reader.next(record);) {
    BatchEntry& entry = batch.emplace_back();
    entry.job.name = record.name;
    entry.job.file = file;
    entry.fault = record.fault;
    if (!entry.fault.empty()) continue;
    Entity& entity = entry.job.entities.emplace_back();
    entity.sequence = record.sequence;
    entity.chain_ids = {"A"};
  }
  return batch;
}

// Blank lines are put back, so that the parser's line numbers are the file's.
std::string remaining_text(Lines& lines) {
  std::string text;
  int64_t number = 1;
  for (std::string_view line; lines.next(line);) {
    text.append(lines.number() - std::exchange(number, lines.number()), '\n').append(line);
  }
  return text;
}

BatchEntry read_entry(const JsonValue& value, const std::string& file, std::string fallback_name) {
  Job job;
  job.name = std::move(fallback_name);
  job.file = file;
  BatchEntry entry{job, ""};
  try {
    if (const auto name = value.find("name"); name && !name->text().empty())
      job.name = name->text();
    entry.job.name = job.name;
    parse_job(value.titled(file + ": job " + job.name), job);
    entry.job = std::move(job);
  } catch (const InputError& error) {
    entry.fault = error.what();
  }
  return entry;
}

std::vector<BatchEntry> read_json_batch(Lines& lines) {
  const JsonValue root = JsonValue::parse(lines.name(), remaining_text(lines));
  std::vector<BatchEntry> batch;
  for (const JsonValue& value : root.is_list() ? root.items() : std::vector{root}) {
    batch.push_back(read_entry(value, lines.name(), cat("job_", batch.size() + 1)));
  }
  if (batch.empty()) root.fail("there are no jobs");
  return batch;
}

}  // namespace

std::vector<BatchEntry> read_batch(const std::string& path) {
  Lines lines(path);
  std::string_view first;
  if (lines.next(first)) lines.put_back(first);
  if (first.starts_with('{') || first.starts_with('[') || path.ends_with(".json")) {
    return read_json_batch(lines);
  }
  return read_fasta_batch(std::move(lines));
}

std::vector<Job> read_jobs(const std::string& path) {
  std::vector<Job> jobs;
  for (BatchEntry& entry : read_batch(path)) {
    if (!entry.fault.empty()) throw Error(entry.fault);
    jobs.push_back(std::move(entry.job));
  }
  return jobs;
}

}  // namespace stemloop::seq
