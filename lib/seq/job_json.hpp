// Protenix, AlphaFold 3 and AlphaFold Server jobs. Their keys never conflict, so one reader takes
// all three.
#pragma once

#include <optional>
#include <string>

#include "seq/job.hpp"
#include "seq/json_value.hpp"

namespace stemloop::seq {

constexpr int kMaxChains = 10'000;

// Fills in a job whose name and file are set.
void parse_job(const JsonValue& value, Job& job);

// One item of "sequences". Chains that the job does not name get empty ids.
Entity parse_entity(const JsonValue& item, const std::string& job_file);

// A path written in a job, relative to the job's file.
std::string resolve_path(const JsonValue& path, const std::string& job_file);

}  // namespace stemloop::seq
