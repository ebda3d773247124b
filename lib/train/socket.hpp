// The little TCP that processes need to find and watch each other.
#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "io/descriptor.hpp"

namespace stemloop::train {

using Socket = std::unique_ptr<io::Descriptor>;
using Deadline = std::chrono::steady_clock::time_point;

Socket listen_on(int port, bool loopback_only);  // Port 0 is any free one. Throws Error.
int port_of(const Socket& listener);

// These give null if nobody is there. A connection breaks half a minute after its other end's host
// falls silent, however busy the process there may be.
Socket accept_from(const Socket& listener, Deadline deadline);
Socket connect_to(const std::string& host, int port);

void send_line(const Socket& socket, const std::string& line);  // A broken connection is no error.
std::optional<std::string> receive_line(const Socket& socket, Deadline deadline = Deadline::max());

// The index of a socket that has data or is closed. Null ones are passed over.
std::optional<size_t> first_readable(const std::vector<const io::Descriptor*>& sockets,
                                     Deadline deadline = Deadline::max());

}  // namespace stemloop::train
