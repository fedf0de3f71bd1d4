// The options by which a client program proves who it is, and checks who the server is.
#pragma once

#include <memory>
#include <string>

namespace CLI {
class App;
}  // namespace CLI

namespace grpc {
class Channel;
class ChannelArguments;
class ClientContext;
}  // namespace grpc

namespace rung::cli {

class Credentials {
 public:
  // Parsing the command line then reads the files, and fails if one is unusable.
  void Declare(CLI::App& app);

  const std::string& token() const { return token_; }
  bool tls() const { return tls_ || !(ca_ + certificate_ + server_name_).empty(); }

  std::shared_ptr<grpc::Channel> OpenChannel(const std::string& server,
                                             grpc::ChannelArguments arguments) const;
  void Sign(grpc::ClientContext& call) const;

 private:
  void SetToken(const std::string& source, const std::string& text);

  std::string token_;
  bool tls_ = false;
  std::string server_name_;
  // In PEM form.
  std::string ca_;
  std::string certificate_;
  std::string key_;
};

}  // namespace rung::cli
