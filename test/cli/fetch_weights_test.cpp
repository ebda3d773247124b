// The script reads its addresses from the registry beside the binaries. These tests give it one
// that names only their own loopback server.
#include <arpa/inet.h>
#include <gtest/gtest.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <filesystem>
#include <limits>
#include <thread>
#include <utility>

#include "core/error.hpp"
#include "io/safetensors.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace stemloop {
namespace {

namespace fs = std::filesystem;
using test::contains;

// Serves a folder over HTTP, with byte ranges.
class Server {
 public:
  explicit Server(std::string folder) : folder_(std::move(folder)) {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    socklen_t size = sizeof address;
    if (bind(socket_, generic, size) != 0 || listen(socket_, 4) != 0 ||
        getsockname(socket_, generic, &size) != 0) {
      throw Error("cannot listen on the loopback interface");
    }
    url = cat("http://127.0.0.1:", ntohs(address.sin_port));
    thread_ = std::thread([this] {
      for (int client = 0; (client = accept4(socket_, nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
        const std::string reply = answer(read_request(client));
        send(client, reply.data(), reply.size(), MSG_NOSIGNAL);
        close(client);
      }
    });
  }
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server() {
    shutdown(socket_, SHUT_RDWR);
    thread_.join();
    close(socket_);
  }

  std::string url;
  std::atomic<size_t> most_per_reply = std::numeric_limits<size_t>::max();  // Then it hangs up.
  std::atomic<bool> has_ranges = true;
  std::atomic<size_t> bytes_sent = 0;

 private:
  static std::string read_request(int client) {
    std::string request;
    std::array<char, 1024> buffer{};
    while (!request.ends_with("\r\n\r\n")) {
      const ssize_t count = read(client, buffer.data(), buffer.size());
      if (count <= 0) break;
      request.append(buffer.data(), count);
    }
    return request;
  }

  std::string answer(const std::string& request) {
    const std::string path = folder_ + request.substr(4, request.find(" HTTP") - 4);
    if (!fs::exists(path)) return "HTTP/1.0 404 Not Found\r\n\r\n";
    const std::string content = test::read_file(path);
    const size_t range = has_ranges ? request.find("bytes=") : std::string::npos;
    const size_t start = range == std::string::npos ? 0 : std::stoul(request.substr(range + 6));
    const std::string body = content.substr(start, most_per_reply);
    bytes_sent += body.size();
    return cat(start == 0 ? "HTTP/1.0 200 OK"
                          : cat("HTTP/1.0 206 Partial Content\r\nContent-Range: bytes ", start, "-",
                                content.size() - 1, "/", content.size()),
               "\r\nContent-Length: ", content.size() - start, "\r\n\r\n", body);
  }

  std::string folder_;
  int socket_ = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  std::thread thread_;
};

class FetchWeights : public testing::Test {
 protected:
  void SetUp() override {
    if (test::run({"sh", "-c", "command -v curl"}).status != 0) GTEST_SKIP() << "needs curl";
    scratch.write_gzip("site/components.cif.gz", "data_A\n");
    fs::copy(test::source_path("test/data/checkpoints/aido"), scratch.path("site/aido"));
    fs::create_directory(scratch.path("bin"));
    fs::create_symlink(test::tool_path("rna-import"), scratch.path("bin/rna-import"));
    scratch.write("share/stemloop/models.tsv",
                  cat("name\tlicence\taddress\n", kModel, "\tstrict terms\t", server.url,
                      "/aido/\nsingle\tfree\t", server.url, "/single.pt\ndictionary\tCC0\t",
                      server.url, "/components.cif.gz\n"));
  }

  test::Result fetch(std::vector<std::string> names) {
    names.insert(names.begin(), {"env", "no_proxy=*", "STEMLOOP_HOME=" + scratch.path("my home"),
                                 test::source_path("scripts/fetch-weights"), scratch.path("bin")});
    return test::run(names);
  }

  [[nodiscard]] size_t model_bytes() const {
    size_t total = 0;
    for (const auto& file : fs::directory_iterator(scratch.path("site/aido"))) {
      total += file.file_size();
    }
    return total;
  }

  static constexpr const char* kModel = "AIDO.RNA-25M-MARS";
  test::Scratch scratch;
  Server server{scratch.path("site")};
  std::string installed = scratch.path(cat("my home/models/", kModel, ".safetensors"));
};

TEST_F(FetchWeights, InstallsOnceWithLicencesAndHashes) {
  const test::Result result = fetch({kModel, "dictionary"});
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_TRUE(contains(result.err, "strict terms"));
  EXPECT_EQ(io::Safetensors(installed).value("name"), kModel);
  EXPECT_EQ(test::read_file(scratch.path("my home/components.cif")), "data_A\n");
  const std::string shard = "pytorch_model-00002-of-00002.bin";
  const std::string hash = test::run({"sha256sum", scratch.path("site/aido/" + shard)}).out;
  EXPECT_TRUE(contains(test::read_file(scratch.path(cat("my home/hashes/", kModel, ".sha256"))),
                       hash.substr(0, 64) + "  " + shard));
  EXPECT_TRUE(fs::is_empty(scratch.path("my home/downloads")));

  server.bytes_sent = 0;
  EXPECT_EQ(fetch({kModel, "dictionary"}).status, 0);
  EXPECT_EQ(server.bytes_sent, 0);
}

TEST_F(FetchWeights, InterruptedTransfersResumeWithoutRepeatingAByte) {
  server.most_per_reply = 6000;
  const test::Result result = fetch({kModel});
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_EQ(server.bytes_sent, model_bytes());
}

TEST_F(FetchWeights, AnEarlierRunsPartIsResumedOrReplaced) {
  const std::string part = cat("my home/downloads/", kModel, "/config.json.part");
  const std::string start = test::read_file(scratch.path("site/aido/config.json")).substr(0, 100);
  scratch.write(part, start);
  EXPECT_EQ(fetch({kModel}).status, 0);
  EXPECT_EQ(server.bytes_sent, model_bytes() - start.size());

  fs::remove(installed);
  scratch.write(part, "stale");
  server.has_ranges = false;
  EXPECT_EQ(fetch({kModel}).status, 0);
}

TEST_F(FetchWeights, AFailureInstallsNothingAndSparesTheOthers) {
  EXPECT_TRUE(contains(fetch({"single"}).err, "single.pt does not exist"));
  scratch.write("site/single.pt", "<html>");
  scratch.write("site/components.cif.gz", "\x1f\x8b");
  const test::Result result = fetch({"single", "dictionary", kModel});
  EXPECT_EQ(result.status, 1);
  EXPECT_TRUE(contains(result.err, "not installed: single dictionary\n"));
  EXPECT_FALSE(fs::exists(scratch.path("my home/models/single.safetensors")));
  EXPECT_FALSE(fs::exists(scratch.path("my home/components.cif")));
  EXPECT_TRUE(fs::exists(installed));
}

TEST_F(FetchWeights, AnUnknownNameStopsItBeforeAnyDownload) {
  const test::Result result = fetch({kModel, "typo"});
  EXPECT_EQ(result.status, 1);
  EXPECT_TRUE(contains(result.err, "unknown name 'typo'"));
  EXPECT_EQ(server.bytes_sent, 0);
}

}  // namespace
}  // namespace stemloop
