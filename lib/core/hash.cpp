#include "core/hash.hpp"

#include <iomanip>

#include <xxhash.h>

#include "core/error.hpp"

namespace stemloop {

uint64_t hash64(std::string_view text) { return XXH3_64bits(text.data(), text.size()); }

Hasher::Hasher() : state_(std::make_shared<XXH3_state_t>()) {
  XXH3_128bits_reset(static_cast<XXH3_state_t*>(state_.get()));
}

void Hasher::add(std::span<const std::byte> bytes) {
  XXH3_128bits_update(static_cast<XXH3_state_t*>(state_.get()), bytes.data(), bytes.size());
}

void Hasher::add(std::string_view text) { add(std::as_bytes(std::span(text))); }

std::string Hasher::hex() const {
  const XXH128_hash_t hash = XXH3_128bits_digest(static_cast<XXH3_state_t*>(state_.get()));
  return cat(std::hex, std::setfill('0'), std::setw(16), hash.high64, std::setw(16), hash.low64);
}

}  // namespace stemloop
