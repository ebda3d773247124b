// Runs a command several times, then writes its shortest wall time in seconds and its highest
// resident memory in MB to a file. A child's peak starts at its parent's, so this uses only libc.
//   measure RESULT_FILE REPEATS COMMAND...
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <ctime>

namespace {

double now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return static_cast<double>(time.tv_sec) + (static_cast<double>(time.tv_nsec) / 1e9);
}

bool succeeds(char** command) {
  pid_t child = 0;
  int status = 0;
  return posix_spawnp(&child, command[0], nullptr, nullptr, command, environ) == 0 &&
         waitpid(child, &status, 0) == child && status == 0;
}

}  // namespace

int main(int argc, char** argv) {
  const long repeats = argc > 3 ? std::strtol(argv[2], nullptr, 10) : 0;
  if (repeats < 1) {
    std::fputs("usage: measure RESULT_FILE REPEATS COMMAND...\n", stderr);
    return 2;
  }
  double shortest = INFINITY;
  for (long repeat = 0; repeat < repeats; ++repeat) {
    const double start = now();
    if (!succeeds(argv + 3)) {
      std::fprintf(stderr, "measure: %s failed\n", argv[3]);
      return 1;
    }
    shortest = std::min(shortest, now() - start);
  }
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  FILE* result = std::fopen(argv[1], "we");
  if (result == nullptr) {
    std::perror(argv[1]);
    return 1;
  }
  std::fprintf(result, "%.6f %.1f\n", shortest, static_cast<double>(usage.ru_maxrss) * 1024 / 1e6);
  return std::fclose(result) == 0 ? 0 : 1;
}
