#include "rung/options.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "clients/cpp/src/address.h"

namespace rung {
namespace {

using ::testing::HasSubstr;

std::string Complaint(const ClientOptions& options) {
  return std::string(CheckOptions(options).message());
}

TEST(OptionsTest, AnAddressNeedsAHostAndAPort) {
  EXPECT_EQ(Complaint({.addresses = {"localhost:7400", "[::1]:7400", "unix:/run/rung.sock"}}), "");
  for (const char* text : {"", "localhost", "7400", ":7400", "[::1]", "http://localhost:7400"}) {
    EXPECT_THAT(Complaint({.addresses = {"a:1", text}}), HasSubstr("not a HOST:PORT")) << text;
  }
  EXPECT_THAT(Complaint({.addresses = {}}), HasSubstr("at least one"));
}

TEST(OptionsTest, CredentialsThatCannotWorkAreNamed) {
  const std::string pem = "-----BEGIN CERTIFICATE-----";
  EXPECT_THAT(Complaint({.token = "secret\n"}), HasSubstr("line break"));
  EXPECT_THAT(Complaint({.tls = TlsOptions{.ca = "ca.pem"}}), HasSubstr("not its path"));
  EXPECT_THAT(Complaint({.tls = TlsOptions{.certificate = pem}}), HasSubstr("together"));
}

TEST(OptionsTest, EverySpellingOfThisMachineIsLoopback) {
  using client_internal::IsLoopback;
  for (const char* host : {"127.0.0.1", "127.8.9.10", "LocalHost", "localhost.", "a.localhost",
                           "[::1]", "[0:0:0:0:0:0:0:1]", "[::ffff:127.0.0.1]", "0.0.0.0", "[::]"}) {
    EXPECT_TRUE(IsLoopback(std::string(host) + ":7400")) << host;
  }
  for (const char* host : {"192.0.2.127", "127.example", "notlocalhost", "[2001:db8::1]"}) {
    EXPECT_FALSE(IsLoopback(std::string(host) + ":7400")) << host;
  }
}

}  // namespace
}  // namespace rung
