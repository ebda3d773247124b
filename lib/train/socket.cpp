#include "train/socket.hpp"

#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>

#include "core/error.hpp"
#include "train/launch.hpp"

namespace stemloop::train {
namespace {

void set_option(const Socket& socket, int level, int name, int value) {
  setsockopt(socket->number(), level, name, &value, sizeof value);
}

// The kernel answers the probes, so only a dead host fails them.
void probe_when_idle(const Socket& socket) {
  set_option(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
  set_option(socket, IPPROTO_TCP, TCP_KEEPIDLE, 5);
  set_option(socket, IPPROTO_TCP, TCP_KEEPINTVL, 5);
  set_option(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, 30'000);  // Milliseconds
}

// A socket for the first of the host's addresses with which `use` succeeds.
template <typename Use>
Socket open_socket(const std::string& host, int port, const Use& use) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  if (getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &first) != 0) return nullptr;
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> addresses(first, freeaddrinfo);
  for (const addrinfo* address = first; address != nullptr; address = address->ai_next) {
    auto opened =
        std::make_unique<io::Descriptor>(socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
    if (opened->number() >= 0 && use(opened, *address)) return opened;
  }
  return nullptr;
}

}  // namespace

Socket listen_on(int port, bool loopback_only) {
  const auto bind_and_listen = [](const Socket& socket, const addrinfo& address) {
    set_option(socket, SOL_SOCKET, SO_REUSEADDR, 1);
    if (address.ai_family == AF_INET6) set_option(socket, IPPROTO_IPV6, IPV6_V6ONLY, 0);
    return bind(socket->number(), address.ai_addr, address.ai_addrlen) == 0 &&
           listen(socket->number(), SOMAXCONN) == 0;
  };
  Socket listener = open_socket(loopback_only ? kLoopback : "::", port, bind_and_listen);
  if (!listener && !loopback_only) listener = open_socket("0.0.0.0", port, bind_and_listen);
  if (!listener) {
    const std::string reason = system_reason();
    throw Error("cannot listen on port ", port, " (", reason, "); set MASTER_PORT to a free one");
  }
  return listener;
}

int port_of(const Socket& listener) {
  sockaddr_in6 address{};  // IPv4 keeps its port in the same place.
  socklen_t size = sizeof address;
  getsockname(listener->number(), reinterpret_cast<sockaddr*>(&address), &size);
  return ntohs(address.sin6_port);
}

Socket accept_from(const Socket& listener, Deadline deadline) {
  if (!first_readable({listener.get()}, deadline)) return nullptr;
  auto socket =
      std::make_unique<io::Descriptor>(accept4(listener->number(), nullptr, nullptr, SOCK_CLOEXEC));
  if (socket->number() < 0) throw Error("cannot accept another process: ", system_reason());
  probe_when_idle(socket);
  return socket;
}

Socket connect_to(const std::string& host, int port) {
  return open_socket(host, port, [](const Socket& socket, const addrinfo& address) {
    probe_when_idle(socket);
    return connect(socket->number(), address.ai_addr, address.ai_addrlen) == 0;
  });
}

void send_line(const Socket& socket, const std::string& line) {
  const std::string bytes = line + '\n';
  send(socket->number(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
}

std::optional<std::string> receive_line(const Socket& socket, Deadline deadline) {
  constexpr size_t kLongest = 4096;
  std::string line;
  char c = 0;
  while (line.size() < kLongest && first_readable({socket.get()}, deadline) &&
         recv(socket->number(), &c, 1, 0) == 1) {
    if (c == '\n') return line;
    line += c;
  }
  return std::nullopt;
}

std::optional<size_t> first_readable(const std::vector<const io::Descriptor*>& sockets,
                                     Deadline deadline) {
  std::vector<pollfd> entries;
  entries.reserve(sockets.size());
  for (const io::Descriptor* socket : sockets) {
    entries.push_back({socket == nullptr ? -1 : socket->number(), POLLIN, 0});
  }
  // In slices, since a signal cuts the wait short and a far deadline does not fit an int.
  constexpr int64_t kSlice = 60'000;
  for (int64_t left = 1; left > 0;) {
    const auto wait = deadline - std::chrono::steady_clock::now();
    left = std::clamp<int64_t>(wait / std::chrono::milliseconds(1), 0, kSlice);
    if (poll(entries.data(), entries.size(), static_cast<int>(left)) > 0) {
      return std::ranges::find_if(entries, &pollfd::revents) - entries.begin();
    }
  }
  return std::nullopt;
}

}  // namespace stemloop::train
