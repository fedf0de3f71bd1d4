// The program around the commands: global options, help, errors and the exit code.
#pragma once

#include <initializer_list>

namespace rung::cli {

class Commands;

struct Subject {
  const char* heading;  // In the help.
  void (*add_commands)(Commands&);
};

int RunProgram(int argc, char** argv, std::initializer_list<Subject> subjects);

}  // namespace rung::cli
