#include "emulator/machine.hpp"

#include <ucontext.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <memory>
#include <span>
#include <stdexcept>
#include <vector>

namespace stemloop::emulator {
namespace {

constexpr unsigned kWarp = 32, kMostThreads = 1024, kMostBlocksInY = 65535;
constexpr size_t kMostSharedBytes = 99 << 10;  // On compute capability 8.6.
constexpr size_t kStackBytes = 64 << 10;
constexpr int kCopyBytes = 16;
constexpr char kNanByte = -1;

enum class State { kRunning, kAtWarp, kAtBlock, kDone };

struct Copy {
  void* to;
  std::array<char, kCopyBytes> bytes;
};

struct Thread {
  Thread() { getcontext(&context); }
  ucontext_t context{};
  std::unique_ptr<char[]> stack = std::make_unique_for_overwrite<char[]>(kStackBytes);
  State state = State::kDone;
  unsigned exchanges = 0;
  std::vector<Copy> copies;
};

// What a lane brings to a warp's instruction.
struct Operands {
  float value = 0;
  const uint16_t* row = nullptr;
  uint32_t a[4] = {}, b[2] = {};
};

std::vector<Thread> threads(kMostThreads);
std::vector<char> shared;
ucontext_t scheduler;
const std::function<void()>* body = nullptr;
const char* fault = nullptr;
unsigned current = 0;

void suspend(State state) {
  threads[current].state = state;
  swapcontext(&threads[current].context, &scheduler);
}

void require(bool condition, const char* otherwise) {
  if (condition) return;
  fault = otherwise;
  suspend(State::kDone);
}

void require_shared(const void* address) {
  const auto offset = static_cast<size_t>(static_cast<const char*>(address) - shared.data());
  require(offset < shared.size() && offset % kCopyBytes == 0, "bad address in shared memory");
}

// Two sets take turns, since a lane may reach its next instruction before others have read this
// one.
const std::array<Operands, kWarp>& exchange(const Operands& mine) {
  static std::array<Operands, kWarp> sets[2];
  auto& all = sets[threads[current].exchanges++ % 2];
  all[current % kWarp] = mine;
  suspend(State::kAtWarp);
  return all;
}

// Until every lane is at the block's barrier or done.
void run_warp(unsigned first) {
  for (unsigned waiting = kWarp; waiting > 0;) {
    waiting = 0;
    for (current = first; current < first + kWarp; ++current) {
      if (threads[current].state == State::kDone) continue;
      threadIdx = {current % blockDim.x, current / blockDim.x};
      swapcontext(&scheduler, &threads[current].context);
      if (fault != nullptr) throw std::logic_error(fault);
      waiting += threads[current].state == State::kAtWarp;
    }
    if (waiting % kWarp != 0) throw std::logic_error("lanes are missing from a warp instruction");
  }
}

void run_block(unsigned count) {
  std::ranges::fill(shared, kNanByte);
  const std::span block(threads.data(), count);
  for (Thread& thread : block) {
    thread.context.uc_stack = {.ss_sp = thread.stack.get(), .ss_size = kStackBytes};
    makecontext(
        &thread.context,
        [] {
          (*body)();
          suspend(State::kDone);
        },
        0);
    thread.state = State::kRunning;
    thread.exchanges = 0;
    thread.copies.clear();
  }
  while (std::ranges::count(block, State::kDone, &Thread::state) < count) {
    for (unsigned first = 0; first < count; first += kWarp) {
      run_warp(blockIdx.x % 2 == 0 ? first : count - kWarp - first);
    }
  }
}

uint32_t rounded(float x) {
  const auto bits = std::bit_cast<uint32_t>(x);
  return std::isnan(x) ? 0x7FFF : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
}

float half_of(uint32_t word, unsigned half) {
  return std::bit_cast<float>(word >> (16 * half) << 16);
}

void load(uint32_t (&m)[4], const void* address, bool transposes) {
  require_shared(address);
  const auto& lanes = exchange({.row = static_cast<const uint16_t*>(address)});
  const unsigned row = current % kWarp / 4;
  for (unsigned matrix = 0; matrix < 4; ++matrix) {
    const auto element = [&](unsigned column) -> uint32_t {
      return transposes ? lanes[8 * matrix + column].row[row] : lanes[8 * matrix + row].row[column];
    };
    m[matrix] = element(current % 4 * 2) | element(current % 4 * 2 + 1) << 16;
  }
}

}  // namespace

void run(const Grid& grid, const std::function<void()>& thread) {
  const unsigned count = grid.threads.x * grid.threads.y;
  if (count == 0 || count > kMostThreads || count % kWarp != 0 || grid.blocks.x == 0 ||
      grid.blocks.y > kMostBlocksInY || grid.shared_bytes > kMostSharedBytes) {
    throw std::logic_error("bad launch");
  }
  gridDim = grid.blocks;
  blockDim = grid.threads;
  shared = std::vector<char>(grid.shared_bytes);
  body = &thread;
  fault = nullptr;
  for (blockIdx.y = 0; blockIdx.y < gridDim.y; ++blockIdx.y) {
    for (blockIdx.x = 0; blockIdx.x < gridDim.x; ++blockIdx.x) run_block(count);
  }
}

void* shared_bytes() { return shared.data(); }

void wait_for_block() { suspend(State::kAtBlock); }

float shuffle_xor(float value, int mask) {
  return exchange({.value = value})[(current % kWarp) ^ mask].value;
}

uint32_t pack(float low, float high) { return rounded(low) | rounded(high) << 16; }

void start_copy(void* to, const void* from, int bytes) {
  require_shared(to);
  require(reinterpret_cast<uintptr_t>(from) % kCopyBytes == 0 && bytes >= 0 && bytes <= kCopyBytes,
          "bad source of a copy");
  std::memcpy(threads[current].copies.emplace_back(Copy{to, {}}).bytes.data(), from, bytes);
  std::memset(to, kNanByte, kCopyBytes);
}

void finish_copies() {
  for (const Copy& copy : threads[current].copies) std::memcpy(copy.to, &copy.bytes, kCopyBytes);
  threads[current].copies.clear();
}

void load_matrices(uint32_t (&m)[4], const void* row) { load(m, row, false); }
void load_transposed_matrices(uint32_t (&m)[4], const void* row) { load(m, row, true); }

// The manual's "Matrix Fragments for mma.m16n8k16 with floating point type".
void multiply_add(float (&c)[4], const uint32_t (&a)[4], uint32_t b0, uint32_t b1) {
  const auto& lanes = exchange({.a = {a[0], a[1], a[2], a[3]}, .b = {b0, b1}});
  for (unsigned i = 0; i < 4; ++i) {
    const unsigned row = current % kWarp / 4 + i / 2 * 8;
    const unsigned column = current % 4 * 2 + i % 2;
    for (unsigned k = 0; k < 16; ++k) {
      c[i] += half_of(lanes[row % 8 * 4 + k % 8 / 2].a[row / 8 + k / 8 * 2], k % 2) *
              half_of(lanes[column * 4 + k % 8 / 2].b[k / 8], k % 2);
    }
  }
}

}  // namespace stemloop::emulator
