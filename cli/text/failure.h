// How a command gives up. The program prints the message and exits with the code.
//
// The command line is the one part of Rung that throws: its argument parser does already, and every
// failure here has the same remedy, which is to stop and say why.
#pragma once

#include <stdexcept>
#include <string>

namespace rung::cli {

enum class ExitCode {
  kOk = 0,
  kFailed = 1,       // The server refused, or a file is unusable.
  kUsage = 2,        // The command line is wrong.
  kNotFound = 3,     // No such member, task or key.
  kUnavailable = 4,  // No answer. Trying again may help; a write may have been applied.
};

class Failure : public std::runtime_error {
 public:
  // The message says what to change. It may quote users' text as it is: it is escaped when printed.
  explicit Failure(const std::string& message, ExitCode code = ExitCode::kFailed)
      : std::runtime_error(message), code_(code) {}

  ExitCode code() const { return code_; }

 private:
  ExitCode code_;
};

}  // namespace rung::cli
